"""The trees and the data of examples/regression, and what every contestant makes of them."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import byref, c_float, c_int, c_int64, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from bench.driver.problem import ROOT
from bench.driver.workshop import Word, run
from bench.peers.python_peer import Array

COLUMNS, MOST_NODES, SPEC_BYTES = 5, 31, 2048

# Gives the error of each tree.
Scorer = Callable[[], Array]


class Node(ctypes.Structure):
    _fields_ = (("symbol", c_int), ("value", c_float))


class Tree(ctypes.Structure):
    _fields_ = (("count", c_int), ("nodes", Node * MOST_NODES))


Trees = Sequence[Tree]
Contestant = Callable[[Trees], Scorer]  # compiles


def address(array: Array) -> c_void_p:
    return c_void_p(array.ctypes.data)


def _aligned(*shape: int) -> Array:
    count = int(np.prod(shape))
    room = np.empty(count + 16, np.float32)
    skip = -room.ctypes.data % 64 // 4
    return room[skip : skip + count].reshape(shape)


class Population:
    def __init__(self, count: int, rows: int, scratch: Path) -> None:
        # Linked apart, since -Ofast would bring in code that flushes subnormals for everyone.
        peer, library = scratch / "interpreter.o", scratch / "trees.so"
        common: list[Word] = ["cc", "-fPIC", "-fopenmp", f"-I{ROOT}"]
        source = ROOT / "bench/peers/tree_interpreter.c"
        wide = ["-mprefer-vector-width=512"] if "avx512f" in _cpu_flags() else []
        run([*common, "-Ofast", "-march=native", *wide, "-c", source, "-o", peer])
        trees = ROOT / "examples/regression/trees.c"
        run([*common, "-O2", "-shared", trees, peer, "-lm", "-o", library])
        self.library = ctypes.CDLL(str(library))
        self.library.tree_grow.restype = Tree
        self.library.tree_interpret.restype = c_float
        seed = c_uint64(1)
        self.trees: list[Tree] = [self.library.tree_grow(byref(seed)) for _ in range(count)]
        self.spare: Tree = self.library.tree_grow(byref(seed))  # which is not among them
        self.rows, self.columns, self.wanted = rows, _aligned(COLUMNS, rows), _aligned(rows)
        self.arguments = c_int64(rows), address(self.columns), address(self.wanted)
        self.library.data_fill(*self.arguments)

    def formula(self, tree: Tree) -> str:
        text = ctypes.create_string_buffer(SPEC_BYTES)
        self.library.tree_print(byref(tree), text)
        return text.value.decode()

    def spec(self, tree: Tree) -> bytes:
        text = ctypes.create_string_buffer(SPEC_BYTES)
        self.library.tree_spec(byref(tree), c_int64(self.rows), text)
        return text.value


def _cpu_flags() -> list[str]:
    return Path("/proc/cpuinfo").read_text().split()
