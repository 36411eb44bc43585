"""Compiling and loading programs, and calling their functions."""

import contextlib
import ctypes
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from family import _native, _tensors
from family._errors import CompileError, Diagnostic, Error, issue_warnings
from family._native import Handle, api, check, encode

StrPath = str | os.PathLike[str]
Source = StrPath | bytes


def source_path(source: Source) -> Path | None:
    """The file that `source` names, or None if it is MLIR itself."""
    if isinstance(source, os.PathLike):
        return Path(source)
    if isinstance(source, str) and "\n" not in source and source.endswith((".mlir", ".mlirbc")):
        return Path(source)
    return None


def read_source(source: Source) -> bytes:
    if path := source_path(source):
        return path.read_bytes()
    if not isinstance(source, str | bytes):
        raise TypeError(f"the source is a {type(source).__name__}, not MLIR or a path")
    return source.encode() if isinstance(source, str) else source


@dataclass(frozen=True)
class TensorType:
    """`element` is MLIR's name, such as "bf16". A dynamic extent is None."""

    element: str
    shape: tuple[int | None, ...]


class Function:
    """One entry of a program."""

    def __init__(self, bundle: Handle, executable: Handle, gpu: int | None, name: bytes) -> None:
        self._bundle, self._executable, self._gpu, self._name = bundle, executable, gpu, name
        inputs, outputs = ctypes.c_size_t(), ctypes.c_size_t()
        check(api().familyBundleCountTensors(bundle, name, inputs, outputs))
        types = tuple(map(self._type_of, range(inputs.value + outputs.value)))
        self.inputs, self.outputs = types[: inputs.value], types[inputs.value :]

    def _type_of(self, index: int) -> TensorType:
        found = _native.TensorType()
        check(api().familyBundleTensorType(self._bundle, self._name, index, found))
        shape = (None if size == _native.DYNAMIC else size for size in found.shape[: found.rank])
        return TensorType(found.type.decode(), tuple(shape))

    def _borrow(
        self, values: Sequence[Any], role: str, stream: int
    ) -> tuple[list[_tensors.Borrowed], ctypes.Array[_native.Tensor]]:
        loans = [
            _tensors.borrow(value, f"{role} {index}", self._gpu, stream)
            for index, value in enumerate(values)
        ]
        return loans, (_native.Tensor * len(loans))(*(loan.tensor for loan in loans))

    def _allocate(self, inputs: ctypes.Array[_native.Tensor], like: Any) -> tuple[Any, ...]:
        types = (_native.TensorType * len(self.outputs))()
        infer = api().familyBundleInferOutputs
        check(infer(self._bundle, self._name, inputs, len(inputs), types, len(types)))
        return tuple(
            _tensors.allocate(found.type.decode(), found.shape[: found.rank], like)
            for found in types
        )

    def __call__(self, *inputs: Any, out: Any = None, stream: int | None = None) -> Any:
        """Returns the one result, or a tuple of them; `out` gives tensors to write them to.

        With all tensors on the GPU it only enqueues work on `stream`, a `CUstream`.
        """
        results = () if out is None else tuple(out) if isinstance(out, tuple | list) else (out,)
        if stream is None:
            stream = _tensors.current_stream(inputs + results)
        _loans, given = self._borrow(inputs, "input", stream)
        if out is None:
            results = self._allocate(given, inputs[0] if inputs else None)
        loans, wanted = self._borrow(results, "output", stream)
        for index, loan in enumerate(loans):
            if not loan.writable:
                raise Error(f"output {index} is read-only")
        run = api().familyExecutableRun
        check(run(self._executable, self._name, given, len(given), wanted, len(wanted), stream))
        return results[0] if len(results) == 1 else results


def _parse_device(device: str) -> int | None:
    """The ordinal of the GPU to try, if any."""
    match = re.fullmatch(r"sim|auto|cuda(?::([0-9]{1,4}))?", device)
    if not match:
        raise ValueError(f"the device is {device!r}, not 'auto', 'sim', 'cuda' or 'cuda:N'")
    return None if device == "sim" else int(match[1] or 0)


def _open_gpu(ordinal: int) -> Handle:
    return Handle(api().familyDeviceFree, api().familyDeviceOpenCuda, ordinal)


class Program:
    """A bundle on a device. Call it if it has one entry, or else `program["name"]`."""

    def __init__(self, bundle: Handle, device: str) -> None:
        self._bundle = bundle
        self.chip: str = api().familyBundleChip(bundle).decode()
        gpu = _parse_device(device)
        if gpu is not None:
            try:
                self._load(_open_gpu(gpu))
            except Error:
                if device != "auto":
                    raise
                gpu = None
        if gpu is None:
            simulator = api().familyDeviceOpenSimulator
            self._load(Handle(api().familyDeviceFree, simulator, self.chip.encode()))
        self.device = "sim" if gpu is None else f"cuda:{gpu}"
        self.entries: dict[str, Function] = {}
        while (name := api().familyBundleEntryName(bundle, len(self.entries))) is not None:
            key = os.fsdecode(name)
            if key in self.entries:
                raise Error(f"two entries are called {key!r}")
            self.entries[key] = Function(bundle, self._executable, gpu, name)

    def _load(self, device: Handle) -> None:
        free, make = api().familyExecutableFree, api().familyExecutableLoad
        self._executable = Handle(free, make, self._bundle, device)

    def __getitem__(self, name: str) -> Function:
        return self.entries[name]

    def __call__(self, *inputs: Any, out: Any = None, stream: int | None = None) -> Any:
        if len(self.entries) != 1:
            raise Error(f"pick an entry, as program[name], from {', '.join(self.entries)}")
        [function] = self.entries.values()
        return function(*inputs, out=out, stream=stream)

    def synchronize(self, stream: int = 0) -> None:
        """Waits for the stream, and raises if a kernel faulted."""
        check(api().familyExecutableSynchronize(self._executable, stream))

    def save(self, folder: StrPath) -> None:
        """Writes the bundle, for `load`, `fam-run` or the C API."""
        check(api().familyBundleWrite(self._bundle, encode(folder)))


def load(bundle: StrPath, *, device: str = "auto") -> Program:
    """Loads a folder that `fam-compile` or `Program.save` wrote."""
    return Program(Handle(api().familyBundleFree, api().familyBundleRead, encode(bundle)), device)


def compile(
    source: Source,
    *,
    device: str = "auto",
    chip: str | None = None,
    entry: str | None = None,
    manifest: StrPath | None = None,
    point: str | None = None,
    ptx_version: str | None = None,
    ptxas: StrPath | None = None,
) -> Program:
    """Compiles MLIR text, bytecode or a file. The options are those of `fam-run`."""
    text, name = read_source(source), encode(source_path(source))
    gpu = _parse_device(device)
    if chip is None and gpu is not None:
        with contextlib.suppress(*([Error] if device == "auto" else [])):
            chip = (api().familyDeviceChip(_open_gpu(gpu)) or b"").decode()
    diagnostics: list[Diagnostic] = []

    def collect(pointer: Any, _: int | None) -> None:
        found = pointer.contents
        severity, message = found.severity.decode(), found.message.decode(errors="replace")
        file = os.fsdecode(found.file)
        diagnostics.append(Diagnostic(severity, message, file, found.line, found.column))

    flags = map(encode, (chip, entry, manifest, point, ptx_version, ptxas))
    options = _native.CompileOptions(*flags, _native.OnDiagnostic(collect))
    free, make = api().familyBundleFree, api().familyCompile
    try:
        bundle = Handle(free, make, text, len(text), name, options)
    except Error as error:
        raise CompileError(str(error), diagnostics) from None
    issue_warnings(diagnostics, stacklevel=2)
    return Program(bundle, device)
