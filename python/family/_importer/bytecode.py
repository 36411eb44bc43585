"""Writes MLIR's bytecode, in which weights are raw bytes.

This is version 0 of https://mlir.llvm.org/docs/BytecodeFormat/, which every later MLIR reads. The
format lets any attribute or type be given in MLIR's syntax, and all but the weights are.
"""

import itertools
from collections.abc import Hashable, Iterable
from typing import BinaryIO

from family._importer.ir import Block, Op, Value, Weight

_STRINGS, _DIALECTS, _ENTRIES, _ENTRY_OFFSETS, _IR, _RESOURCES, _RESOURCE_OFFSETS = range(7)
_HAS_ATTRIBUTES, _HAS_RESULTS, _HAS_OPERANDS, _HAS_REGIONS = 1, 2, 4, 16
_IS_ALIGNED, _PADDING, _BLOB = 0x80, b"\xcb", b"\0"
# The builtin dialect is the first. These are its codes for two attributes.
_BUILTIN, _DICTIONARY, _DENSE_RESOURCE = 0, 1, 16


def _numbers(*numbers: int) -> bytes:
    """Integers of variable width, whose trailing zero bits count their further bytes."""
    encoded = b""
    for number in numbers:
        width = max(1, -(-number.bit_length() // 7))
        encoded += ((number << 1 | 1) << width - 1).to_bytes(width, "little")
    return encoded


def _section(kind: int, data: bytes) -> bytes:
    return bytes([kind]) + _numbers(len(data)) + data


class _Table(dict[Hashable, int]):
    """Numbers its keys as they are first asked for."""

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


class _Writer:
    def __init__(self, root: Op) -> None:
        self.weights = root.find_weights()
        self.strings, self.names, self.attributes, self.types = (_Table() for _ in range(4))
        self.handles = {weight: number for number, weight in enumerate(self.weights)}
        self.ir = _numbers(1 << 1) + self.encode_op(root, {}, 0)

    def encode_attributes(self, op: Op) -> int:
        if not any(isinstance(value, Weight) for value in op.attributes.values()):
            return self.attributes[
                f"{{{', '.join(f'{k} = {v}' for k, v in op.attributes.items())}}}"
            ]
        [(key, weight)] = op.attributes.items()
        assert isinstance(weight, Weight)
        value = _numbers(_DENSE_RESOURCE, self.types[weight.type], self.handles[weight])
        entry = self.attributes[f'"{key}"'], self.attributes[value]
        return self.attributes[_numbers(_DICTIONARY, 1, *entry)]

    def encode_op(self, op: Op, numbers: dict[Value, int], reserved: int) -> bytes:
        mask, parts = 0, b""
        if op.attributes:
            mask |= _HAS_ATTRIBUTES
            parts += _numbers(self.encode_attributes(op))
        if op.results:
            mask |= _HAS_RESULTS
            parts += _numbers(len(op.results), *(self.types[x.type] for x in op.results))
        if op.operands:
            mask |= _HAS_OPERANDS
            parts += _numbers(len(op.operands), *(numbers[x] for x in op.operands))
        if op.body:
            mask |= _HAS_REGIONS
            isolated = op.name in ("builtin.module", "func.func")
            parts += _numbers(1 << 1 | isolated)
            parts += self.encode_region(op.body, numbers, 0 if isolated else reserved)
        location = self.attributes[op.location]
        return _numbers(self.names[op.name]) + bytes([mask]) + _numbers(location) + parts

    def encode_region(self, block: Block, numbers: dict[Value, int], first: int) -> bytes:
        """A region's values are numbered after all those of the regions round it."""
        values = [*block.arguments, *(x for op in block.ops for x in op.results)]
        numbers.update(zip(values, itertools.count(first)))
        head = _numbers(1, len(values), len(block.ops) << 1 | bool(block.arguments))
        if block.arguments:
            head += _numbers(len(block.arguments))
            for argument in block.arguments:
                head += _numbers(self.types[argument.type], self.attributes["loc(unknown)"])
        return head + b"".join(self.encode_op(op, numbers, first + len(values)) for op in block.ops)

    def encode_dialects(self) -> bytes:
        dialects = _Table(builtin=_BUILTIN)
        groups = b""
        for name in self.names:
            dialect, _, own = str(name).partition(".")
            groups += _numbers(dialects[dialect], 1, self.strings[own])
        return _numbers(len(dialects), *(self.strings[name] for name in dialects)) + groups

    def encode_entries(self) -> bytes:
        offsets, entries = _numbers(len(self.attributes), len(self.types)), []
        for table in filter(None, (self.attributes, self.types)):
            offsets += _numbers(_BUILTIN, len(table))
            for key in table:
                entries.append(key if isinstance(key, bytes) else str(key).encode() + b"\0")
                offsets += _numbers(len(entries[-1]) << 1 | isinstance(key, bytes))
        return _section(_ENTRY_OFFSETS, offsets) + _section(_ENTRIES, b"".join(entries))

    def encode_strings(self) -> bytes:
        strings = [str(text).encode() + b"\0" for text in self.strings]
        return _numbers(len(strings), *map(len, reversed(strings))) + b"".join(strings)

    def list_pieces(self) -> Iterable[bytes | memoryview]:
        blobs: list[bytes | memoryview] = []
        offsets, end = _numbers(0, _BUILTIN, len(self.weights)), 0
        for weight in self.weights:
            head = _numbers(weight.alignment, len(weight.data))
            head += _PADDING * (-(end + len(head)) % weight.alignment)
            blobs += [head, weight.data]
            size = len(head) + len(weight.data)
            offsets += _numbers(self.strings[weight.name], size) + _BLOB
            end += size
        start = b"ML\xefR" + _numbers(0) + b"family\0"
        start += _section(_DIALECTS, self.encode_dialects()) + self.encode_entries()
        start += _section(_IR, self.ir) + _section(_STRINGS, self.encode_strings())
        if self.weights:
            start += _section(_RESOURCE_OFFSETS, offsets)
            start += bytes([_RESOURCES | _IS_ALIGNED]) + _numbers(end, Weight.alignment)
            start += _PADDING * (-len(start) % Weight.alignment)
        return [start, *blobs]


def write_bytecode(module: Op, file: BinaryIO) -> None:
    file.writelines(_Writer(module).list_pieces())
