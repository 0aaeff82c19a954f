"""libcopt, tree interpreters and Numba, on the CPU and on a device."""

import ctypes
import math
import re
from collections.abc import Callable
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from bench.driver.device.opencl import NO_EVENTS, OpenCl, succeed
from bench.driver.problem import ROOT, BenchError
from bench.driver.regression.population import COLUMNS, Population, Scorer, Tree, Trees, address
from bench.peers.python_peer import Array

WORK_GROUP = 128  # of tree_interpreter.cl
DEVICE_MEM_BASE_ADDR_ALIGN, BUFFER_CREATE_TYPE_REGION = 0x1019, 0x1220


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("target", c_char_p),
        ("cache_folder", c_char_p),
        ("budget", c_double),
        ("threads", c_int),
        ("callbacks", c_void_p * 3),
    )


class Error(ctypes.Structure):
    _fields_ = (("fault_and_place", c_int * 3), ("cause", c_char_p))


class Card(OpenCl):
    """A device that holds the data."""

    def __init__(self, data: Population) -> None:
        super().__init__()
        self.rows = data.rows
        self.data = self.place(data.columns), self.place(data.wanted)

    def interpreter(self, trees: Trees) -> Scorer:
        source = c_char_p((ROOT / "bench/peers/tree_interpreter.cl").read_bytes())
        program = self._create("clCreateProgramWithSource", self._context, 1, byref(source), None)
        self._call("clBuildProgram", program, 0, None, None, None, None)
        kernel = self._create("clCreateKernel", program, b"score")
        parts = min(max(64, 4096 // len(trees)), math.ceil(self.rows / 4 / WORK_GROUP))
        totals = np.empty((len(trees), parts), np.float32)
        table = self.place(np.frombuffer(b"".join(map(bytes, trees)), np.int32))
        arguments = table, c_int64(self.rows // 4), *self.data, self.allocate(totals.nbytes)
        for number, argument in enumerate(arguments):
            self._call("clSetKernelArg", kernel, number, c_size_t(8), byref(argument))
        sizes = (c_size_t * 2)(parts * WORK_GROUP, len(trees)), (c_size_t * 2)(WORK_GROUP, 1)

        def score() -> Array:
            self._call("clEnqueueNDRangeKernel", self.queue, kernel, 2, None, *sizes, *NO_EVENTS)
            self.read(arguments[-1], totals)
            return np.asarray(totals.sum(axis=1, dtype=np.float64) / self.rows)

        return score

    def cells(self, count: int) -> tuple[list[c_void_p], Callable[[], Array]]:
        """Buffers of one float each, and a function that reads them all in one transfer."""
        pitch = self._fact(self.device, DEVICE_MEM_BASE_ADDR_ALIGN, c_uint32()) // 8
        whole, seen = self.allocate(count * pitch), np.empty((count, pitch // 4), np.float32)
        regions = [(c_size_t * 2)(place * pitch, 4) for place in range(count)]
        start = whole, c_uint64(0), BUFFER_CREATE_TYPE_REGION

        def read() -> Array:
            self.read(whole, seen)
            return seen[:, 0].copy()

        return [self._create("clCreateSubBuffer", *start, region) for region in regions], read


class Copt:
    def __init__(self, library: Path, data: Population, card: Card | None) -> None:
        try:
            self.library = ctypes.CDLL(str(library))
        except OSError as error:
            raise BenchError(str(error)) from None
        self.library.copt_kernel_error.restype = ctypes.POINTER(Error)
        self.library.copt_function.restype = c_void_p
        self.data, self.card = data, card

    def _functions(self, trees: Trees, budget: float) -> list[Any]:
        options = Options(ctypes.sizeof(Options), b"opencl" if self.card else None, budget=budget)
        specs = (c_char_p * len(trees))(*map(self.data.spec, trees))
        kernels = (c_void_p * len(trees))()
        self.library.copt_compile_many(c_size_t(len(trees)), specs, byref(options), kernels)
        functions = []
        for kernel in map(c_void_p, kernels):
            if error := self.library.copt_kernel_error(kernel):
                raise BenchError(error.contents.cause.decode())
            found = self.library.copt_function(kernel, b"_cl" if self.card else b"")
            functions.append(ctypes.CFUNCTYPE(c_int)(found))
        return functions

    def compile(self, trees: Trees, budget: float = 0) -> Scorer:
        functions, card = self._functions(trees, budget), self.card
        errors = np.empty(len(trees), np.float32)
        if card:
            outputs, read = card.cells(len(trees))
            start = card.queue, c_int64(card.rows), *card.data
            calls: list[tuple[Any, ...]] = [(*start, output, *NO_EVENTS) for output in outputs]
        else:
            calls = [(*self.data.arguments, address(errors[i:])) for i in range(len(trees))]

        def score() -> Array:
            for function, arguments in zip(functions, calls, strict=True):
                succeed("a kernel", function(*arguments))
            return read() if card else errors

        return score


def interpreter(data: Population, block: int, trees: Trees) -> Scorer:
    interpret = data.library.tree_interpret
    return lambda: np.array([interpret(byref(tree), *data.arguments, block) for tree in trees])


def _python_formula(data: Population, tree: Tree) -> str:
    """In f32 throughout, over one array for each column."""
    formula = re.sub(r"X\[(\d), i\]", r"x\1[i]", data.formula(tree))
    return re.sub(r"\d+\.\d+", r"float32(\g<0>)", formula)


def _define(source: str, names: dict[str, Any]) -> Any:
    scope = vars(math) | names
    exec(source, scope)
    return scope["loss"]


PARAMETERS = ", ".join(f"x{column}" for column in range(COLUMNS))

LOOP = f"""
def loss({PARAMETERS}, y):
    total = float32(0)
    for i in prange(len(y)):
        miss = {{}} - y[i]
        total += miss * miss
    return total / len(y)
"""

GRID = f"""
def loss({PARAMETERS}, y, totals, place):
    total = float32(0)
    for i in range(cuda.grid(1), len(y), cuda.gridsize(1)):
        miss = {{}} - y[i]
        total += miss * miss
    for reach in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, reach)
    if cuda.laneid == 0:
        cuda.atomic.add(totals, place, total)
"""


def numba_on_cpu(data: Population, trees: Trees) -> Scorer:
    import numba

    names = {"float32": numba.float32, "prange": numba.prange}
    jit = numba.njit(parallel=True, fastmath=True, error_model="numpy")
    functions = [jit(_define(LOOP.format(_python_formula(data, tree)), names)) for tree in trees]
    for function in functions:
        function(*data.columns[:, :8], data.wanted[:8])
    return lambda: np.array([function(*data.columns, data.wanted) for function in functions])


def numba_on_card(data: Population, trees: Trees) -> Scorer:
    # numba-cuda names these two as it loads, and newer NumPy has dropped them.
    vars(np).setdefault("row_stack", lambda arrays: np.vstack(arrays))
    vars(np).setdefault("trapz", lambda y, x=None, dx=1.0: np.trapezoid(y, x, dx))
    from numba import cuda, float32

    names = {"float32": float32, "cuda": cuda}
    sources = [GRID.format(_python_formula(data, tree)) for tree in trees]
    kernels = [cuda.jit(_define(source, names), fastmath=True)[512, 256] for source in sources]
    arrays = [cuda.to_device(array) for array in (*data.columns, data.wanted)]

    def score() -> Array:
        totals = cuda.to_device(np.zeros(len(trees), np.float32))
        for place, kernel in enumerate(kernels):
            kernel(*arrays, totals, place)
        return np.asarray(totals.copy_to_host() / data.rows)

    score()
    return score
