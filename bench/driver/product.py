"""A matrix product as a spec for copt, and as a job for each peer."""

import platform
from dataclasses import dataclass
from pathlib import Path

from bench.driver import blas
from bench.driver.problem import Array, Contestant, Problem, thread_choices
from bench.driver.section import Setting
from bench.driver.workshop import PEER_SOURCES, Word, Workshop, array_arguments, link_options

PEERS = (*blas.LIBRARIES, "oneDNN", "libxsmm")


def _newer_glibc(library: Path) -> list[str]:
    """The loader of the glibc that was installed beside `library`, if the system's is too old."""
    version = tuple(int(part) for part in platform.libc_ver()[1].split("."))
    loaders = sorted(library.parent.parent.glob("*/sysroot/lib64/ld-linux*"))
    if version >= (2, 38) or not loaders:
        return []
    return [str(loaders[0]), "--library-path", str(loaders[0].parent)]


@dataclass(frozen=True)
class Product:
    m: int
    n: int
    k: int
    column_major: bool = False
    transpose_a: bool = False  # the transposes are for column-major products only
    transpose_b: bool = False
    bias_and_relu: bool = False  # for row-major products only
    packed: bool = False  # B, of a row-major product, is prepared outside the timed calls

    @property
    def name(self) -> str:
        flags = "".join("t" if flag else "n" for flag in (self.transpose_a, self.transpose_b))
        return f"{self.m}x{self.n}x{self.k}" + (f"-{flags}" if self.column_major else "")

    @property
    def operations(self) -> int:
        return 2 * self.m * self.n * self.k

    def spec(self, value_type: str, general: bool = False) -> str:
        def array(extents: str, transposed: bool = False) -> str:
            order = " colmajor" if self.column_major != transposed else ""
            return f"{value_type}[{extents}]{order}"

        m, n, k = ("any",) * 3 if general else (self.m, self.n, self.k)
        inputs = [f"A: {array('M, K', self.transpose_a)}", f"B: {array('K, N', self.transpose_b)}"]
        inputs[1] += " packed" if self.packed else ""
        formula = "sum(A[m, k] * B[k, n] for k)"
        if self.bias_and_relu:
            inputs.append(f"bias: {value_type}[N]")
            formula = f"max({formula} + bias[n], 0)"
        lines = ["name: product", f"sizes: {{M: {m}, N: {n}, K: {k}}}", "inputs:"]
        lines += [f"  {line}" for line in inputs]
        lines += ["outputs:", f"  C: {array('M, N')}", "compute: |", f"  C[m, n] = {formula}"]
        return "\n".join(lines) + "\n"

    def problem(self, value_type: str) -> Problem:
        shapes: list[tuple[int, ...]] = [(self.m, self.k), (self.k, self.n)]
        shapes += [(self.n,)] if self.bias_and_relu else []
        arrays = [Array(shape, "in", value_type) for shape in shapes]
        return Problem(
            [*arrays, Array((self.m, self.n), "out", value_type)],
            {
                "type": value_type,
                "M": self.m,
                "N": self.n,
                "K": self.k,
                "sizes": f"{self.m},{self.n},{self.k}",
                "swap": int(not self.column_major),
                "transpose_a": int(self.transpose_a),
                "transpose_b": int(self.transpose_b),
            },
        )

    def copt(self, workshop: Workshop, setting: Setting, output: int = 2) -> Contestant:
        """`output` is the place of C among the problem's arrays."""
        kind = "-relu" if self.bias_and_relu else "-packed" if self.packed else ""
        label = f"{self.name}{kind}-{setting.type}"
        folder = workshop.generate(label, self.spec(setting.type), setting.threads)
        call = f"product({array_arguments(3 if self.bias_and_relu else 2)}, arrays[{output}])"
        pack = "product_pack_B" if self.packed else ""
        return workshop.generated_contestant(folder, call, setting.threads, pack)

    def blas(self, workshop: Workshop, name: str, threads: int) -> list[Contestant]:
        methods = ["gemm"]
        if not self.bias_and_relu:
            methods += ["gemv"] if 1 in (self.m, self.n) else []
            methods += ["jit"] if name == "MKL" else []
        sources: list[Word] = ["-O3", "-march=native", PEER_SOURCES / "blas.c"]
        return blas.blas_contestants(workshop, name, sources, methods, threads)

    def onednn(self, workshop: Workshop, threads: int) -> list[Contestant]:
        program = workshop.onednn_program("onednn_gemm.c")
        if not program:
            return []
        return [
            Contestant("oneDNN", method, [program, f"method={method}"], count)
            for method in ("matmul", "sgemm", *(["reordered"] if self.packed else []))
            for count in thread_choices(threads)
        ]

    def peers(self, workshop: Workshop, threads: int) -> list[Contestant]:
        found = [peer for name in blas.LIBRARIES for peer in self.blas(workshop, name, threads)]
        found += self.onednn(workshop, threads)
        if library := workshop.library("libxsmm", "libxsmm.so"):
            words: list[Word] = [
                PEER_SOURCES / "xsmm.c",
                "-Wl,--allow-shlib-undefined",
                *link_options(library),
            ]
            command = [*_newer_glibc(library), workshop.program("xsmm", words)]
            found.append(Contestant("libxsmm", "jit", command, 1))
        return found
