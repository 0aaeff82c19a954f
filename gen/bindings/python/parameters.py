"""A kernel's inputs and outputs, and their values as C takes them."""

import ctypes
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gen.bindings.python.formulas import Formula, integer_range

NUMPY_TYPES = {"bool": "?", "bf16": "u2"} | {
    f"{kind}{bits}": f"{kind}{bits // 8}" for kind in "iufc" for bits in (8, 16, 32, 64, 128)
}


class Parameter:
    """`role` is scalar, in, packed, out, part (an output that is not wholly written) or inout."""

    def __init__(
        self,
        name: str,
        role: str,
        type_name: str,
        declaration: str,
        alignment: int,
        extents: Sequence[Any],
        strides: Sequence[Any],
    ) -> None:
        self.name, self.role, self.type_name = name, role, type_name
        self.declaration, self.alignment = declaration, alignment
        self.dtype = np.dtype(NUMPY_TYPES[type_name])
        self.extents = [Formula(steps) for steps in extents]
        self.strides = [Formula(steps) for steps in strides]
        self.is_output = role in ("out", "part", "inout")

    def allocator(self, sizes: dict[int, int]) -> Callable[[], Any]:
        shape = tuple(extent(sizes) for extent in self.extents)
        strides = tuple(stride(sizes) * self.dtype.itemsize for stride in self.strides)
        low, high = byte_bounds(shape, strides, self.dtype.itemsize)
        make = np.zeros if self.role == "part" else np.empty
        dense = tuple(self.dtype.itemsize * int(np.prod(shape[d + 1 :])) for d in range(len(shape)))
        if low == high or (strides == dense and self.alignment <= self.dtype.itemsize):
            return partial(make, shape, self.dtype)

        def allocate() -> Any:
            memory = make(high - low + self.alignment, np.uint8)
            start = -memory.ctypes.data + low
            return np.ndarray(shape, self.dtype, memory, start % self.alignment - low, strides)

        return allocate


def byte_bounds(shape: Sequence[int], strides: Sequence[int], width: int) -> tuple[int, int]:
    """From the first element, where an array's memory starts and ends."""
    if 0 in shape:
        return 0, 0
    reaches = [(extent - 1) * strides[d] for d, extent in enumerate(shape)]
    return sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches) + width


def scalar_converter(type_name: str) -> Callable[[Any], Any]:
    if type_name in ("f32", "f64"):
        return ctypes.c_float if type_name == "f32" else ctypes.c_double
    if type_name == "f16":
        return lambda x: int(np.float16(ctypes.c_double(x).value).view(np.uint16))
    if type_name == "bf16":
        return bfloat16_bits
    if type_name[0] == "c":
        # Both ABIs pass a complex number as they do a struct of its parts.
        part = ctypes.c_float if type_name == "c64" else ctypes.c_double
        pair = type("Pair", (ctypes.Structure,), {"_fields_": [("real", part), ("imag", part)]})
        return lambda x: pair(x.real, x.imag)
    span = integer_range(type_name)

    def convert(x: Any) -> ctypes.c_int64:
        value = int(x) if isinstance(x, np.bool_) else operator.index(x)
        if value not in span:
            raise OverflowError
        return ctypes.c_int64(value)

    return convert


def bfloat16_bits(x: Any) -> int:
    bits = ctypes.c_uint32.from_buffer(ctypes.c_float(x)).value
    return 0x7FC0 if x != x else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16


class Packed:
    """An array in the layout that one kernel reads. It no longer depends on the original."""

    def __init__(self, original: Any, memory: Any) -> None:
        self.memory, self.dtype, self.shape = memory, original.dtype, original.shape
        self.strides, self.flags = None, memory.flags  # so that it is looked up as arrays are
