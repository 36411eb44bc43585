"""Compiling and loading programs, and calling their functions."""

import contextlib
import ctypes
import os
import re
from dataclasses import dataclass
from typing import Any

from family import _native, _tensors
from family._errors import Error
from family._jobs import Job, Source, StrPath, read_source
from family._native import Handle, api, check, encode

Tensors = tuple[Any, ...]
# How many sets of input shapes a function remembers the results' shapes for.
_REMEMBERED_SHAPES = 4096


@dataclass(frozen=True)
class TensorType:
    """`element` is MLIR's name, such as "bf16". A dynamic extent is None."""

    element: str
    shape: tuple[int | None, ...]


class Replay:
    """A recorded call. It keeps its `inputs` and `outputs`, whose contents may be changed."""

    def __init__(
        self, handle: Handle, gpu: int | None, inputs: Tensors, outputs: Tensors, owners: object
    ) -> None:
        self._handle, self._gpu, self._owners = handle, gpu, owners
        self.inputs, self.outputs = inputs, outputs

    def __call__(self, *, stream: int | None = None) -> Any:
        """Runs the call again, and returns what it returned."""
        if stream is None:
            stream = _tensors.current_stream(self.inputs + self.outputs, self._gpu)
        check(api().familyReplayRun(self._handle, stream))
        return self.outputs[0] if len(self.outputs) == 1 else self.outputs


class Function:
    """One entry of a program."""

    def __init__(self, bundle: Handle, executable: Handle, gpu: int | None, name: bytes) -> None:
        self._bundle, self._executable, self._gpu, self._name = bundle, executable, gpu, name
        self._run, self._pointer = api().familyExecutableRun, executable._as_parameter_
        self._results: dict[object, list[tuple[str, tuple[int, ...]]]] = {}
        inputs, outputs = ctypes.c_size_t(), ctypes.c_size_t()
        check(api().familyBundleCountTensors(bundle, name, inputs, outputs))
        types = tuple(map(self._type_of, range(inputs.value + outputs.value)))
        self.inputs, self.outputs = types[: inputs.value], types[inputs.value :]
        self._takes_numbers = any(not kind.shape for kind in self.inputs)

    def _type_of(self, index: int) -> TensorType:
        found = _native.TensorType()
        check(api().familyBundleTensorType(self._bundle, self._name, index, found))
        shape = (None if size == _native.DYNAMIC else size for size in found.shape[: found.rank])
        return TensorType(found.type.decode(), tuple(shape))

    def _infer_results(self, given: bytes, count: int) -> list[tuple[str, tuple[int, ...]]]:
        types = (_native.TensorType * len(self.outputs))()
        infer = api().familyBundleInferOutputs
        check(infer(self._bundle, self._name, given, count, types, len(types)))
        return [(found.type.decode(), tuple(found.shape[: found.rank])) for found in types]

    def _hold_numbers(self, inputs: Tensors) -> Tensors:
        """Puts each number that stands for a tensor with no dimensions in an array."""
        held = list(inputs)
        for index, (value, kind) in enumerate(zip(inputs, self.inputs, strict=False)):
            if not kind.shape and _tensors.is_number(value):
                held[index] = _tensors.hold_number(value, kind.element)
        return tuple(held)

    def _prepare(
        self, inputs: Tensors, out: Any, stream: int | None, owners: list[object]
    ) -> tuple[tuple[Any, ...], Tensors]:
        """The C API's arguments, which hold while the tensors and `owners` live; the outputs."""
        outputs = () if out is None else tuple(out) if isinstance(out, (tuple, list)) else (out,)
        gpu = self._gpu
        like = inputs[0] if inputs else None
        if self._takes_numbers:
            like = next((value for value in inputs if not _tensors.is_number(value)), None)
            inputs = self._hold_numbers(inputs)
            owners.append(inputs)
        if stream is None:
            stream = _tensors.current_stream(inputs + outputs, gpu)
        given = _tensors.borrow(inputs, False, gpu, stream, owners)
        if out is None:
            layouts = tuple([owner for owner in owners if owner.__class__ is _tensors.Layout])
            types = self._results.get(layouts)
            if types is None:
                if len(self._results) >= _REMEMBERED_SHAPES:
                    self._results.clear()
                types = self._results[layouts] = self._infer_results(given, len(inputs))
            outputs = _tensors.allocate(types, like)
        wanted = _tensors.borrow(outputs, True, gpu, stream, owners)
        arguments = self._pointer, self._name, given, len(inputs), wanted, len(outputs), stream
        return arguments, outputs

    def __call__(
        self, *inputs: Any, out: Any = None, stream: int | None = None, scratch: Any = None
    ) -> Any:
        """Returns the one result, or a tuple of them; `out` gives tensors to write them to.

        With all tensors on the GPU it only enqueues work on `stream`, a `CUstream`. `scratch` is a
        tensor of at least `scratch_bytes` that serves in place of the program's own temporaries.
        """
        owners: list[object] = []
        arguments, outputs = self._prepare(inputs, out, stream, owners)
        if scratch is None:
            error = self._run(*arguments)
        else:
            memory = _tensors.borrow_scratch(scratch, self._gpu, arguments[-1], owners)
            error = api().familyExecutableRunWithScratch(*arguments, memory)
        if error:
            check(error)
        return outputs[0] if len(outputs) == 1 else outputs

    def scratch_bytes(self, *inputs: Any) -> int:
        """The bytes of `scratch` that a call on inputs of these shapes needs."""
        owners: list[object] = []
        inputs = self._hold_numbers(inputs)
        stream = _tensors.current_stream(inputs, self._gpu)
        given = _tensors.borrow(inputs, False, self._gpu, stream, owners)
        needed = ctypes.c_size_t()
        ask = api().familyExecutableScratchBytes
        check(ask(self._executable, self._name, given, len(inputs), needed))
        return needed.value

    def record(self, *inputs: Any, out: Any = None, stream: int | None = None) -> Replay:
        """Runs a call once, and records it on these tensors as one CUDA graph."""
        owners: list[object] = []
        arguments, outputs = self._prepare(inputs, out, stream, owners)
        handle = Handle(api().familyReplayFree, api().familyExecutableRecord, *arguments)
        return Replay(handle, self._gpu, inputs, outputs, owners)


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

    def __init__(
        self, bundle: Handle, device: str, overlap: bool, multiprocessors: int | None
    ) -> None:
        if multiprocessors is not None and not 0 < multiprocessors < 1 << 32:
            raise ValueError(f"multiprocessors is {multiprocessors}, not a positive 32-bit number")
        size = ctypes.sizeof(_native.LoadOptions)
        self._options = _native.LoadOptions(size, not overlap, multiprocessors or 0)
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
        self._gpu = gpu
        self.device = "sim" if gpu is None else f"cuda:{gpu}"
        self.entries: dict[str, Function] = {}
        while (name := api().familyBundleEntryName(bundle, len(self.entries))) is not None:
            key = os.fsdecode(name)
            if key in self.entries:
                raise Error(f"two entries are called {key!r}")
            self.entries[key] = Function(bundle, self._executable, gpu, name)

    def _load(self, device: Handle) -> None:
        free, make = api().familyExecutableFree, api().familyExecutableLoadWithOptions
        self._executable = Handle(free, make, self._bundle, device, self._options)

    def __getitem__(self, name: str) -> Function:
        return self.entries[name]

    def _only_entry(self) -> Function:
        if len(self.entries) != 1:
            raise Error(f"pick an entry, as program[name], from {', '.join(self.entries)}")
        [function] = self.entries.values()
        return function

    def __call__(
        self, *inputs: Any, out: Any = None, stream: int | None = None, scratch: Any = None
    ) -> Any:
        return self._only_entry()(*inputs, out=out, stream=stream, scratch=scratch)

    def scratch_bytes(self, *inputs: Any) -> int:
        return self._only_entry().scratch_bytes(*inputs)

    def record(self, *inputs: Any, out: Any = None, stream: int | None = None) -> Replay:
        return self._only_entry().record(*inputs, out=out, stream=stream)

    def synchronize(self, stream: int | None = None) -> None:
        """Waits for `stream`, and raises if a kernel faulted.

        Without one it waits for the streams that a call takes by default: PyTorch's current
        stream, and the default stream.
        """
        streams = _tensors.default_streams(self._gpu) if stream is None else {stream}
        for each in streams:
            check(api().familyExecutableSynchronize(self._executable, each))

    def save(self, folder: StrPath) -> None:
        """Writes the bundle, for `load`, `fam-run` or the C API."""
        check(api().familyBundleWrite(self._bundle, encode(folder)))


def load(
    bundle: StrPath,
    *,
    device: str = "auto",
    overlap: bool = True,
    multiprocessors: int | None = None,
) -> Program:
    """Loads a folder that `fam-compile` or `Program.save` wrote."""
    handle = Handle(api().familyBundleFree, api().familyBundleRead, encode(bundle))
    return Program(handle, device, overlap, multiprocessors)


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
    cache: StrPath | None = None,
    overlap: bool = True,
    multiprocessors: int | None = None,
) -> Program:
    """Compiles MLIR text, bytecode or a file. The options are those of `fam-run`."""
    text = read_source(source)
    gpu = _parse_device(device)
    if chip is None and gpu is not None:
        with contextlib.suppress(*([Error] if device == "auto" else [])):
            chip = (api().familyDeviceChip(_open_gpu(gpu)) or b"").decode()
    job = Job(
        _native.CompileOptions,
        chip=chip,
        entry=entry,
        manifest=manifest,
        point=point,
        ptx_version=ptx_version,
        ptxas=ptxas,
        cache=cache,
    )
    with job.reporting():
        bundle = Handle(api().familyBundleFree, api().familyCompile, *text, job.options)
    return Program(bundle, device, overlap, multiprocessors)
