"""Rows in f16, bf16, tf32 and i8. NumPy and PyTorch get the 16-bit floats as their bits."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bench.driver.device.contest import Field, succeeding
from bench.driver.device.opencl import NO_EVENTS, OpenCl
from bench.driver.device.side import Entrant
from bench.driver.problem import COPT, ROOT, BenchError
from bench.driver.workshop import Workshop
from bench.peers.python_peer import Array

# Of an element's size plus the output's root mean square: a few roundings in the type.
TOLERANCES = {"bf16": 2**-6, "f16": 2**-9, "tf32": 2**-7, "i8": 0}


def _encoded(values: Array, value_type: str) -> Array:
    if value_type == "i8":
        return (128 * values).astype(np.int8)
    if value_type == "bf16":
        return (values.view(np.int32) >> 16).astype(np.int16)
    return values.astype(np.float16).view(np.int16) if value_type == "f16" else values


def _decoded(bits: Array, value_type: str) -> Array:
    if value_type == "bf16":
        return (bits.astype(np.int32) << 16).view(np.float32)
    return bits.view(np.float16).astype(np.float32) if value_type == "f16" else bits


@dataclass(frozen=True)
class Case:
    name: str
    type: str  # of every array; "tf32" is f32 whose products may round
    spec: str  # of a kernel named `k`
    shapes: list[tuple[int, ...]]  # of the inputs
    formula: Callable[..., Array]
    peer: str  # a function of torch_kernels
    operations: float = 0
    sizes: tuple[int, ...] = ()  # that come at the call
    options: list[str] = field(default_factory=list)


def product(value_type: str, m: int, n: int, k: int, kind: str = "") -> Case:
    """`kind` is "nt" for B transposed, "relu" for that with a bias and ReLU, "batch" for 16
    products, or "any" for sizes that come at the call."""
    stored, batch = value_type.replace("tf", "f"), (16,) if kind == "batch" else ()
    b, is_transposed = "b, " * len(batch), kind in {"nt", "relu"}
    right = f"{b}n, k" if is_transposed else f"{b}k, n"
    arrays = {"A": f"{b}m, k", "W": right} | ({"bias": "n"} if kind == "relu" else {})
    value = f"sum(A[{b}m, k] * W[{right}] for k)"
    sizes = {"B": 16, "M": m, "N": n, "K": k}
    given = sizes | (dict.fromkeys("MNK", "any") if kind == "any" else {})
    lines = ["name: k", f"sizes: {given}", "inputs:"]
    lines += [f"  {name}: {stored}[{indices.upper()}]" for name, indices in arrays.items()]
    lines += ["outputs:", f"  C: {stored}[{b.upper()}M, N]", "compute: |"]
    lines += [f"  C[{b}m, n] = " + (f"max({value} + bias[n], 0)" if kind == "relu" else value)]
    lines += ["numerics: {multiply: tf32}"] if value_type == "tf32" else []
    if kind == "any":  # a range, so that the kernel is tuned near this shape but not for it
        ranges = {name: f"{sizes[name] - 96}..{sizes[name] + 96}" for name in "MNK"}
        lines += [f"tune: {{shapes: [{ranges}]}}"]

    def formula(left: Array, weights: Array, bias: Array | None = None) -> Array:
        result = left @ (weights.T if is_transposed else weights)
        return result if bias is None else np.maximum(result + bias, 0)

    return Case(
        f"{value_type}-{m}x{n}x{k}" + (f"-{kind}" if kind else ""),
        value_type,
        "\n".join(lines) + "\n",
        [tuple(sizes[i] for i in indices.upper().split(", ")) for indices in arrays.values()],
        formula,
        {"nt": "matmul_nt", "relu": "linear_relu", "batch": "matmul_batch"}.get(kind, "matmul"),
        2 * m * n * k * int(np.prod(batch)),
        (m, n, k) if kind == "any" else (),
    )


def byte_product(m: int, n: int, k: int) -> Case:
    """With B transposed and i32 results, the form that cuBLAS is fastest at."""
    case = product("i8", m, n, k, "nt")

    def formula(left: Array, weights: Array) -> Array:
        return (left.astype(np.float64) @ weights.T.astype(np.float64)).astype(np.int32)

    spec = case.spec.replace("C: i8", "C: i32")
    return replace(case, spec=spec, formula=formula, peer="matmul_bytes")


def rows_of(name: str, value_type: str, vectors: int, formula: Callable[..., None]) -> Case:
    """A shipped spec of a matrix and so many vectors, with `value_type` for f32."""
    m, n = 16384, 4096
    spec = (ROOT / "specs" / f"{name}.yaml").read_text().partition("\ntune:")[0]
    spec = spec.replace(f"name: {name}", "name: k").replace(" f32[", f" {value_type}[") + "\n"

    def answer(*inputs: Array) -> Array:
        result = np.empty_like(inputs[0])
        formula(*inputs, result)
        return result

    shapes: list[tuple[int, ...]] = [(m, n), *[(n,)] * vectors]
    options = ["--set", f"M={m}", "--set", f"N={n}"]
    return Case(f"{value_type}-{name}", value_type, spec, shapes, answer, name, options=options)


class NarrowContest(Field):
    """Inputs use every digit of their type, since a card runs faster on simpler data."""

    def __init__(self, case: Case, workshop: Workshop, device: OpenCl) -> None:
        self.case, self.workshop, self.device = case, workshop, device
        random = np.random.default_rng(1)
        draws = [2 * random.random(shape, np.float32) - 1 for shape in case.shapes]
        inputs = [_encoded(values, case.type) for values in draws]
        self._expected = case.formula(*(_decoded(bits, case.type) for bits in inputs))
        stored = np.int32 if case.type == "i8" else inputs[0].dtype
        self.arrays = [*inputs, np.empty(self._expected.shape, stored)]

    def copt(self, threads: int) -> Entrant:
        options = [*self.case.options, "--target", "opencl", "--shared"]
        folder = self.workshop.generate(self.case.name, self.case.spec, threads, options)
        function: Any = ctypes.CDLL(str(folder / "libkernel.so")).k_cl
        buffers = [self.device.place(array) for array in self.arrays]
        arguments = self.device.queue, *map(ctypes.c_int64, self.case.sizes), *buffers, *NO_EVENTS
        return Entrant(COPT, "k_cl", self.device, buffers, succeeding(function, arguments))

    def _check(self, entrant: Entrant) -> None:
        output = self.arrays[-1]
        output.view(np.uint8).fill(0xFF)
        entrant.side.write(entrant.buffers[-1], output)
        entrant.call()
        entrant.side.read(entrant.buffers[-1], output)
        scale = np.abs(self._expected) + np.sqrt(
            np.mean(np.square(self._expected, dtype=np.float64))
        )
        error = np.abs(_decoded(output, self.case.type) - self._expected)
        if not np.all(error <= TOLERANCES[self.case.type] * scale):
            raise BenchError("gave another answer")
