"""The section of bench/formulas for triangles, groups, phases, long windows and shared passes."""

from dataclasses import replace
from functools import partial

from bench.driver import kernel_peers
from bench.driver.kernels import Kernel
from bench.driver.problem import Array, Contestant, thread_choices
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import Workshop, dependency_folder, peers_python

# For each Python peer: its module, and the Pythons that have it. SciPy's BLAS is OpenBLAS in the
# first and MKL in the second.
TORCH_PYTHON = dependency_folder() / "peers-torch/bin/python"
MODULES = {
    "PyTorch": ("structured_torch", [TORCH_PYTHON]),
    "SciPy": ("structured_scipy", [peers_python(), TORCH_PYTHON]),
}


def _peers(name: str, kernel: Kernel, workshop: Workshop, threads: int) -> list[Contestant]:
    if name == "clang":
        return kernel_peers.clang(kernel, workshop, threads)
    module, pythons = MODULES[name]
    found = [
        replace(kernel_peers.python_peer(python, name, workshop, count), variant=python.parts[-3])
        for python in pythons
        if python.exists() and workshop.wants(name)
        for count in thread_choices(threads)
    ]
    return [replace(c, command=[*c.command, f"module=bench.peers.{module}"]) for c in found]


def _race(kernel: Kernel, names: str, workshop: Workshop, setting: Setting) -> Measurement:
    threads = setting.threads
    peers = [each for name in names.split() for each in _peers(name, kernel, workshop, threads)]
    return lambda: workshop.race(kernel.problem(), [*peers, kernel.copt(workshop, threads)])


def _kernel(name: str, sizes: dict[str, int], *shapes: tuple[int, ...]) -> Kernel:
    """The last shape is the output's."""
    return Kernel(name, sizes, [*map(Array, shapes[:-1]), Array(shapes[-1], "out")])


def _cases() -> list[tuple[Kernel, str]]:
    tall, square, heads, cache = (1024, 512), (1024, 1024), (12, 512, 64), (8, 2048, 128)
    planes, image, N = (128, 56, 56), (720, 1280, 3), 2**20
    gram = Kernel("gram", {"N": 1024, "K": 512}, [Array(tall), Array(square, "inout")])
    state = [Array((N,)), Array((N,), "inout"), Array((N,), "inout")]
    doubled = (64, 28, 28), (64, 64, 4, 4), (64, 56, 56)
    resize = _kernel("resize", {"H": 720, "W": 1280, "P": 1080, "Q": 1920}, image[:2], (1080, 1920))
    fir = _kernel("stencil1d", {"N": N, "R": 64}, (N + 63,), (64,), (N,))
    return [
        (gram, "SciPy"),
        (_kernel("triangular_product", {"N": 1024, "M": 512}, square, tall, tall), "SciPy"),
        (_kernel("causal_attention", {"T": 512}, heads, heads, heads, heads), "PyTorch"),
        (_kernel("grouped_attention", {"T": 2048}, (32, 128), cache, cache, (32, 128)), "PyTorch"),
        (_kernel("grouped_conv", {"H": 56, "W": 56}, planes, (128, 16, 3, 3), planes), "PyTorch"),
        (_kernel("transposed_conv", {"H": 28, "W": 28}, *doubled), "PyTorch"),
        (fir, "clang PyTorch SciPy"),
        (_kernel("sharpen", {"H": 720, "W": 1280}, image, image), "clang"),
        (replace(resize, tolerance=1e-3), "clang PyTorch"),  # the places are rounded to f32
        (Kernel("momentum", {"N": N}, state, scalar=0.0625), "clang"),
        (
            _kernel("cosines", {"N": 40000, "D": 384}, (40000, 384), (384,), (40000,)),
            "clang PyTorch",
        ),
    ]


def section() -> Section:
    rows = [Row(kernel.name, partial(_race, kernel, names)) for kernel, names in _cases()]
    return Section("structured", "Structured formulas", rows, ("PyTorch", "SciPy", "clang"))
