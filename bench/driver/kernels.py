"""The formulas that are measured: for each spec in specs/, its sizes and its arrays."""

import json
import math
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench.driver.problem import ROOT, Array, Contestant, Problem, read_shapes
from bench.driver.workshop import Workshop, array_arguments

ROUNDING = 1e-4  # the tolerance where the order of operations changes the answer
WINDOW_SIZES = ("R", "S", "STRIDE", "PAD")


@dataclass(frozen=True)
class Kernel:
    name: str  # of its spec
    sizes: dict[str, int]  # in the spec's order
    arrays: list[Array]
    tolerance: float = ROUNDING
    memory_bound: bool = False
    scalar: float | None = None  # the argument before the arrays
    derived: tuple[str, ...] = ()  # the sizes that the spec works out itself
    general: bool = False  # copt gets the sizes only at the call
    data: dict[str, str] = field(default_factory=dict)  # what copt is tuned on

    def problem(self) -> Problem:
        settings: dict[str, int | str] = {"kernel": self.name, **self.sizes}
        settings["layouts"] = json.dumps([(a.shape, a.role, a.type) for a in self.arrays])
        settings["passed"] = " ".join(WINDOW_SIZES) if self.derived else ""
        if self.scalar is not None:
            settings["scalar"] = str(self.scalar)
        return Problem(self.arrays, settings, self.tolerance)

    def c_arguments(self) -> str:
        scalar = "" if self.scalar is None else f"{self.scalar}F, "
        return scalar + array_arguments(len(self.arrays))

    def generate(self, workshop: Workshop, threads: int, target: str | None = None) -> Path:
        """Sizes are fixed, as the compiled peers have them. A `target` is also shared."""
        spec = (ROOT / "specs" / f"{self.name}.yaml").read_text().partition("\ntune:")[0]
        spec += f"\ntune: {json.dumps({'data': self.data})}" if self.data else ""
        given = {name: size for name, size in self.sizes.items() if name not in self.derived}
        options = [word for name, size in given.items() for word in ("--set", f"{name}={size}")]
        label = f"{self.name}-{'x'.join(map(str, given.values()))}"
        if self.general:
            options, label = [], f"{self.name}-general"
        if target:
            label += f"-{target}"
            options += ["--target", target, "--shared"]
        return workshop.generate(label, spec + "\n", threads, options)

    def copt(self, workshop: Workshop, threads: int) -> Contestant:
        folder = self.generate(workshop, threads)
        return workshop.generated_contestant(folder, f"{self.name}({self.c_arguments()})", threads)


def _in(*shape: int) -> Array:
    return Array(shape)


def _out(*shape: int) -> Array:
    return Array(shape, "out")


def _labels(count: int) -> Array:
    return Array((count,), "out", "i32")


def _streaming(name: str, sizes: dict[str, int], *arrays: Array, exact: bool = False) -> Kernel:
    return Kernel(name, sizes, list(arrays), 0 if exact else ROUNDING, memory_bound=True)


def _vectors() -> list[Kernel]:
    N, third = 2**24, 2**22
    saxpy = _streaming("saxpy", {"N": N}, _in(N), Array((N,), "inout"), exact=True)
    return [
        replace(saxpy, scalar=0.5),
        _streaming("sum", {"N": N}, _in(N), _out(1), exact=True),
        _streaming("aos_to_soa", {"N": third}, _in(third, 3), *[_out(third)] * 3, exact=True),
        _streaming("stencil1d", {"N": N, "R": 5}, _in(N + 4), _in(5), _out(N), exact=True),
    ]


def _rows() -> list[Kernel]:
    M, N = 4096, 1024
    square, X = {"M": M, "N": M}, _in(M, M)
    wide, rows, Y = {"M": M, "N": N}, _in(M, N), _out(M, N)
    return [
        _streaming("column_sum", square, X, _out(M), exact=True),
        _streaming("argmax", square, X, _labels(M)),
        _streaming("variance", square, X, _out(M)),
        _streaming("transpose", square, X, _out(M, M), exact=True),
        _streaming("cumsum", wide, rows, Y, exact=True),
        _streaming("layer_norm", wide, rows, _in(N), _in(N), Y),
        _streaming("rms_norm", wide, rows, _in(N), Y),
        Kernel("softmax", wide, [rows, Y]),
        Kernel("log_sum_exp", wide, [rows, _out(M)]),
        Kernel("gelu", {"M": 1024, "N": 3072}, [_in(1024, 3072), _in(3072), _out(1024, 3072)]),
    ]


def _pairs() -> list[Kernel]:
    points, square = _in(1024, 64), _in(512, 512)
    clusters = [_in(32768, 16), _in(64, 16), _labels(32768)]
    return [
        Kernel("distances", {"M": 1024, "N": 1024, "D": 64}, [points, points, _out(1024, 1024)]),
        Kernel("nearest_centroid", {"N": 32768, "K": 64, "D": 16}, clusters, 0),
        Kernel("nbody", {"N": 4096}, [_in(4096)] * 4 + [_out(4096)] * 3),
        Kernel("min_plus", dict.fromkeys("MNK", 512), [square, square, _out(512, 512)], 0),
    ]


def _grids() -> list[Kernel]:
    batch, cube = {"N": 8, "C": 64, "H": 112, "W": 112}, (256, 256, 256)
    return [
        _streaming("nchw_to_nhwc", batch, _in(8, 64, 112, 112), _out(8, 112, 112, 64), exact=True),
        _streaming("stencil2d", dict.fromkeys("HW", 4096), _in(4096, 4096), _out(4096, 4096)),
        _streaming("stencil3d", dict.fromkeys("DHW", 256), _in(*cube), _out(*cube), exact=True),
        _streaming("blur", {"H": 2048, "W": 3072}, _in(2050, 3074), _out(2048, 3072)),
        Kernel("harris", {"H": 1536, "W": 2560}, [_in(1540, 2564), _out(1536, 2560)]),
    ]


def _windowed(name: str, **sizes: int) -> Kernel:
    N, C, H, W, R, S, stride, pad = (sizes[size] for size in (*"NCHW", *WINDOW_SIZES))
    K = sizes.get("K", C)
    P, Q = (H + 2 * pad - R) // stride + 1, (W + 2 * pad - S) // stride + 1
    image, result = _in(N, H, W, C), _out(N, P, Q, K)
    arrays = {
        "conv2d_nchw": [_in(N, C, H, W), _in(K, C, R, S), _out(N, K, P, Q)],
        "conv2d_nhwc": [image, _in(R, S, C, K), result],
        "depthwise": [image, _in(R, S, C), result],
        "max_pool": [image, result],
    }[name]
    sizes |= {"P": P, "Q": Q}
    return Kernel(name, sizes, arrays, 0, memory_bound=name == "max_pool", derived=("P", "Q"))


def attention() -> Kernel:
    return Kernel(
        "attention", {"H": 12, "T": 512, "D": 64}, [_in(12, 512, 64)] * 3 + [_out(12, 512, 64)]
    )


def formulas() -> list[Kernel]:
    window = {"R": 3, "S": 3, "STRIDE": 1, "PAD": 1}
    windowed = [
        _windowed("conv2d_nchw", N=1, C=64, H=56, W=56, K=64, **window),
        _windowed("conv2d_nhwc", N=1, C=64, H=56, W=56, K=64, **window),
        _windowed("depthwise", N=1, C=128, H=56, W=56, **window),
        _windowed("max_pool", N=8, C=64, H=112, W=112, **window | {"STRIDE": 2}),
    ]
    return [*_vectors(), *_rows(), *_pairs(), *_grids(), *windowed, attention()]


def quantised() -> list[Kernel]:
    """With 64 MiB of weights."""

    def product(name: str, N: int, weights: Array) -> Kernel:
        return _streaming(name, {"N": N, "B": 128}, weights, _in(N, 128), _in(4096), _out(N))

    return [
        product("matvec_i8", 16384, Array((16384, 4096), "in", "i8")),
        product("matvec_q4", 32768, Array((32768, 2048), "in", "u8")),
    ]


def matmul(M: int, N: int, K: int) -> Kernel:
    return Kernel("matmul", {"M": M, "N": N, "K": K}, [_in(M, K), _in(K, N), _out(M, N)], 0)


def large() -> list[Kernel]:
    """With arrays of 256 MiB, several times a GPU's cache."""
    M, N = 16384, 4096
    flat, wide, X, Y = {"N": M * N}, {"M": M, "N": N}, _in(M, N), _out(M, N)
    return [
        Kernel("saxpy", flat, [_in(M * N), Array((M * N,), "inout")], 0, scalar=0.5),
        Kernel("sum", flat, [_in(M * N), _out(1)], 0),
        Kernel("transpose", wide, [X, _out(N, M)], 0),
        Kernel("gelu", wide, [X, _in(N), Y]),
        Kernel("softmax", wide, [X, Y]),
        Kernel("layer_norm", wide, [X, _in(N), _in(N), Y]),
        Kernel("rms_norm", wide, [X, _in(N), Y]),
        Kernel("log_sum_exp", wide, [X, _out(M)]),
    ]


def describe_convolution(kernel: Kernel) -> tuple[str, int]:
    """Its row's name, and its operations."""
    name = "{N}x{C}x{H}x{W}-k{K}-{R}x{S}-s{STRIDE}".format_map(kernel.sizes)
    return name, 2 * math.prod(kernel.sizes[size] for size in "NCKRSPQ")


def convolutions(name: str) -> list[Kernel]:
    """The listed layers all have the same stride and padding down as across."""
    columns = {"N": "batch", "C": "channels", "H": "height", "W": "width", "K": "filters"}
    columns |= {"R": "filter_height", "S": "filter_width"}
    columns |= {"STRIDE": "stride_width", "PAD": "pad_width"}
    return [
        _windowed(name, **{size: int(shape[column]) for size, column in columns.items()})
        for shape in read_shapes("conv_shapes.csv")
    ]
