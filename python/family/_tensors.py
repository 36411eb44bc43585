"""Describes NumPy arrays and DLPack tensors to the C API, and makes results of the same kind."""

import ctypes
import importlib
import sys
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

from family import _native
from family._errors import Error

# For each element type: its name in NumPy and in PyTorch, and DLPack's code and bits.
TYPES = {
    "f64": ("float64", 2, 64),
    "f32": ("float32", 2, 32),
    "f16": ("float16", 2, 16),
    "bf16": ("bfloat16", 4, 16),
    "f8E4M3FN": ("float8_e4m3fn", 10, 8),
    "f8E5M2": ("float8_e5m2", 12, 8),
    "i1": ("bool", 6, 8),
    **{f"i{bits}": (f"int{bits}", 0, bits) for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": (f"uint{bits}", 1, bits) for bits in (8, 16, 32, 64)},
}
_BY_NAME = {name: element.encode() for element, (name, _, _) in TYPES.items()}
_BY_CODE = {(code, bits, 1): element.encode() for element, (_, code, bits) in TYPES.items()}

# From dlpack.h.
_CPU, _CUDA, _CUDA_HOST = 1, 2, 3
_READ_ONLY, _IS_COPIED = 1, 2
_LEGACY_DEFAULT_STREAM = 1


class _DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class _DLManagedTensorVersioned(ctypes.Structure):
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _DLTensor),
    ]


_CAPSULE = (ctypes.py_object, ctypes.c_char_p)
_capsule_is = ctypes.PYFUNCTYPE(ctypes.c_int, *_CAPSULE)(("PyCapsule_IsValid", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, *_CAPSULE)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass
class Borrowed:
    """A description that holds while `owner` lives."""

    tensor: _native.Tensor
    owner: object
    writable: bool


def _is_instance(value: object, module: str, name: str) -> bool:
    """Never imports `module`: if nobody has, `value` cannot come from it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _borrow_array(array: Any, role: str) -> Borrowed:
    # NumPy's DLPack export lacks the types of ml_dtypes.
    if array.dtype.name not in _BY_NAME or not array.dtype.isnative:
        raise Error(f"{role} holds {array.dtype}, which Family does not take")
    if not array.flags.c_contiguous:
        raise Error(f"{role} must be dense and row-major; see numpy.ascontiguousarray")
    shape = (c_int64 * array.ndim)(*array.shape)
    tensor = _native.Tensor(
        _BY_NAME[array.dtype.name], array.ndim, shape, None, array.ctypes.data, _native.ON_HOST
    )
    return Borrowed(tensor, array, array.flags.writeable)


def _export(value: Any, stream: int | None, role: str) -> tuple[object, _DLTensor, bool]:
    """The capsule, its tensor, and whether writes reach `value`. Nothing takes the tensor over,
    so the capsule frees it."""
    try:
        capsule = value.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # A producer from before DLPack 1.0.
        capsule = value.__dlpack__(stream=stream)
    if _capsule_is(capsule, b"dltensor"):
        return capsule, _DLTensor.from_address(_capsule_pointer(capsule, b"dltensor")), True
    address = _capsule_pointer(capsule, b"dltensor_versioned")
    managed = _DLManagedTensorVersioned.from_address(address)
    if managed.major != 1:
        raise Error(f"{role} is of DLPack version {managed.major}, not 1")
    return capsule, managed.tensor, not managed.flags & (_READ_ONLY | _IS_COPIED)


def borrow(value: Any, role: str, gpu: int | None, stream: int) -> Borrowed:
    """`gpu` is the ordinal of the program's device, or None for the simulator."""
    if _is_instance(value, "numpy", "ndarray"):
        return _borrow_array(value, role)
    if not hasattr(value, "__dlpack__"):
        raise TypeError(f"{role} is a {type(value).__name__}, not an array or a DLPack tensor")
    kind, ordinal = value.__dlpack_device__()
    on_host = kind in (_CPU, _CUDA_HOST)
    if not on_host and (kind, ordinal) != (_CUDA, gpu):
        place = f"cuda:{ordinal}" if kind == _CUDA else f"a device of DLPack type {int(kind)}"
        ours = "the simulator" if gpu is None else f"cuda:{gpu}"
        raise Error(f"{role} is on {place}, but the program is on {ours}")
    consumer = None if on_host else stream or _LEGACY_DEFAULT_STREAM
    capsule, found, writable = _export(value, consumer, role)
    element = _BY_CODE.get((found.code, found.bits, found.lanes))
    if element is None:
        raise Error(
            f"{role} holds DLPack type {found.code} of {found.bits} bits and {found.lanes} "
            "lanes, which Family does not take"
        )
    data = (found.data or 0) + found.byte_offset
    place_code = _native.ON_HOST if on_host else _native.ON_DEVICE
    tensor = _native.Tensor(element, found.ndim, found.shape, found.strides, data, place_code)
    return Borrowed(tensor, capsule, writable)


def current_stream(values: tuple[Any, ...]) -> int:
    """PyTorch's current stream if one of its CUDA tensors takes part, else the default one."""
    for value in values:
        if _is_instance(value, "torch", "Tensor") and value.is_cuda:
            return int(sys.modules["torch"].cuda.current_stream(value.device).cuda_stream)
    return 0


def allocate(element: str, shape: list[int], like: Any) -> Any:
    """An uninitialised result: a PyTorch tensor beside `like` if that is one, else an array."""
    name = TYPES["i64" if element == "index" else element][0]
    if _is_instance(like, "torch", "Tensor"):
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], name))
    if hasattr(like, "__dlpack_device__") and like.__dlpack_device__()[0] == _CUDA:
        raise TypeError(f"pass out=, since Family cannot make a {type(like).__name__} on a GPU")
    numpy = importlib.import_module("numpy")
    owner = numpy if hasattr(numpy, name) else importlib.import_module("ml_dtypes")
    return numpy.empty(shape, getattr(owner, name))
