"""A problem's arrays in memory that all contestants map."""

import ctypes
import mmap
import os
import random
import struct
from pathlib import Path

from bench.driver.problem import Problem

COARSE_STEPS, FINE_STEPS = 16, 2**23
COARSE_RANGE = range(-COARSE_STEPS, COARSE_STEPS + 1)
HALVED = bytes((byte % 128 - 64) % 256 for byte in range(256))


class SharedArrays:
    def __init__(self, problem: Problem, harness: Path) -> None:
        self._problem = problem
        self._harness = ctypes.CDLL(str(harness))
        self._harness.data_difference.restype = ctypes.c_double
        self._offsets = []
        end = 0
        for array in problem.arrays:
            self._offsets.append(end)
            end += -(-array.size // mmap.PAGESIZE) * mmap.PAGESIZE
        self.descriptor = os.memfd_create("arrays")
        os.ftruncate(self.descriptor, end)
        self._memory = mmap.mmap(self.descriptor, end)
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        self._outputs = [i for i, array in enumerate(problem.arrays) if array.role != "in"]
        for i in range(len(problem.arrays)):
            self._initialise(i)

    def close(self) -> None:
        self._memory.close()
        os.close(self.descriptor)

    def arguments(self) -> list[str]:
        places = zip(self._offsets, self._problem.arrays, strict=True)
        return [f"memory={self.descriptor}"] + [
            f"array={offset}:{array.size}:{array.role}" for offset, array in places
        ]

    def view(self, i: int) -> memoryview:
        """Valid until `close`."""
        content = ctypes.c_char * self._problem.arrays[i].size
        return memoryview(content.from_address(self._address + self._offsets[i]))

    def reset_outputs(self) -> None:
        for i in self._outputs:
            self._initialise(i)

    def outputs(self) -> list[bytes]:
        return [self._content(i) for i in self._outputs]

    def outputs_match(self, expected: list[bytes]) -> bool:
        return all(self._matches(i, data) for i, data in zip(self._outputs, expected, strict=True))

    def _pointer(self, i: int) -> ctypes.c_void_p:
        return ctypes.c_void_p(self._address + self._offsets[i])

    def _content(self, i: int) -> bytes:
        return ctypes.string_at(self._pointer(i), self._problem.arrays[i].size)

    def _initialise(self, i: int) -> None:
        array = self._problem.arrays[i]
        if array.role == "out":
            ctypes.memset(self._pointer(i), 0xFF, array.size)  # NaN, or -1
            return
        if array.source:
            ctypes.memmove(self._pointer(i), array.source.read_bytes(), array.size)
            return
        if array.width == 1:
            data = random.Random(i).randbytes(array.size)
            data = data.translate(HALVED) if array.halved else data
            ctypes.memmove(self._pointer(i), data, array.size)
            return
        if array.type == "bf16":
            values = [struct.pack("f", n / COARSE_STEPS)[2:] for n in COARSE_RANGE]
            data = b"".join(random.Random(i).choices(values, k=array.count))
            ctypes.memmove(self._pointer(i), data, array.size)
            return
        steps = ctypes.c_int64(FINE_STEPS if self._problem.tolerance else COARSE_STEPS)
        count, seed = ctypes.c_int64(array.count), ctypes.c_uint64(i + 1)
        self._harness.data_fill(self._pointer(i), count, array.width, steps, seed)

    def _matches(self, i: int, expected: bytes) -> bool:
        array = self._problem.arrays[i]
        if not array.type.startswith("f"):
            return self._content(i) == expected
        difference: float = self._harness.data_difference(
            expected, self._pointer(i), ctypes.c_int64(array.count), array.width
        )
        return difference <= self._problem.tolerance
