"""The sections of bench/formulas."""

import sys
from collections.abc import Callable
from functools import partial

from bench.driver import (
    blas,
    command,
    fourier,
    kernel_peers,
    kernels,
    sequences,
    sparse,
    structured,
)
from bench.driver.kernels import Kernel
from bench.driver.problem import Contestant
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import Workshop

Peer = Callable[[Kernel, Workshop, int], list[Contestant]]

# The plain loops come first, so that theirs is the answer that the others must match.
ALL_PEERS: list[Peer] = [
    kernel_peers.plain_loops,
    kernel_peers.clang,
    kernel_peers.onednn,
    kernel_peers.halide,
    kernel_peers.numba,
    kernel_peers.numpy,
    kernel_peers.bandwidth,
]


def _race(kernel: Kernel, peers: list[Peer], workshop: Workshop, setting: Setting) -> Measurement:
    others = [each for peer in peers for each in peer(kernel, workshop, setting.threads)]
    problem = kernel.problem()
    return lambda: workshop.race(problem, [*others, kernel.copt(workshop, setting.threads)])


def _convolutions(layout: str) -> Section:
    rows = []
    for kernel in kernels.convolutions(f"conv2d_{layout}"):
        name, operations = kernels.describe_convolution(kernel)
        rows.append(Row(name, partial(_race, kernel, [kernel_peers.onednn]), operations))
    return Section(layout, f"Convolutions in {layout.upper()}", rows, yardsticks=("oneDNN",))


def _quantised() -> Section:
    peers: list[Peer] = [kernel_peers.plain_loops, kernel_peers.clang, kernel_peers.bandwidth]
    rows = [Row(kernel.name, partial(_race, kernel, peers)) for kernel in kernels.quantised()]
    return Section("quantised", "Quantised weights", rows, ("clang",), (kernel_peers.BANDWIDTH,))


def sections() -> list[Section]:
    rows = [Row(kernel.name, partial(_race, kernel, ALL_PEERS)) for kernel in kernels.formulas()]
    peers = ("oneDNN", "Halide", "Numba", "NumPy", "clang")
    yardsticks = (kernel_peers.BANDWIDTH, kernel_peers.PLAIN)
    attention = Row("attention", partial(_race, kernels.attention(), [kernel_peers.separate_calls]))
    return [
        Section("formulas", "Formulas", rows, peers, yardsticks),
        _convolutions("nchw"),
        _convolutions("nhwc"),
        structured.section(),
        _quantised(),
        *sparse.sections(),
        *fourier.sections(),
        *sequences.sections(),
        Section("attention", "Attention beside separate calls", [attention], tuple(blas.LIBRARIES)),
    ]


if __name__ == "__main__":
    sys.exit(command.main("formulas", sections()))
