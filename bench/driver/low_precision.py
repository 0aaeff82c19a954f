"""The sections of bench/low-precision: products and convolutions of bytes, and bf16 products."""

import importlib.util
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from bench.driver import command, kernel_peers, kernels
from bench.driver.kernels import Kernel
from bench.driver.problem import Array, Contestant, thread_choices
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import Workshop, array_arguments

SQUARES = [(256, 256, 256), (1024, 1024, 1024), (2048, 2048, 2048)]
LAYERS = [(1, 3072, 768), (16, 3072, 768), (128, 3072, 768), (512, 768, 3072)]
DIVISOR = 4096  # brings most results into a byte's range; bench/peers/onednn_narrow.c has it too


@dataclass(frozen=True)
class Layer:
    """Its arrays are the source, the weights, any scales, and the result."""

    kernel: Kernel
    spec: str
    packed: bool = False

    def copt(self, workshop: Workshop, threads: int) -> Contestant:
        kernel = self.kernel
        types = [array.type for array in kernel.arrays] + ["packed"] * self.packed
        label = "-".join([kernel.name, "x".join(map(str, kernel.sizes.values())), *types])
        folder = workshop.generate(label, self.spec, threads)
        call = f"layer({array_arguments(len(kernel.arrays))})"
        return workshop.generated_contestant(folder, call, threads, "layer_pack_F" * self.packed)

    def onednn(self, workshop: Workshop, threads: int) -> list[Contestant]:
        program = workshop.onednn_program("onednn_narrow.c")
        if not program:
            return []
        source = f"source={self.kernel.arrays[0].type}"
        return [
            Contestant("oneDNN", f"{way} weights", [program, source, f"weights={way}"], count)
            for way in (["plain", "prepared"] if self.packed else ["plain", "reordered"])
            for count in thread_choices(threads)
        ]

    def pytorch(self, workshop: Workshop, threads: int) -> list[Contestant]:
        is_there = workshop.wants("PyTorch") and importlib.util.find_spec("torch")
        if not is_there or self.kernel.arrays[0].type != "bf16":
            return []
        python = Path(sys.executable)
        return [kernel_peers.python_peer(python, "PyTorch", workshop, threads)]

    def race(self, workshop: Workshop, setting: Setting) -> Measurement:
        threads = setting.threads
        peers = self.onednn(workshop, threads) + self.pytorch(workshop, threads)
        problem = self.kernel.problem()
        return lambda: workshop.race(problem, [*peers, self.copt(workshop, threads)])


def _spec(arrays: list[Array], words: dict[str, str], compute: str) -> str:
    """`words` names the arrays in order, each with what follows its type."""
    lines = [
        f"  {name}: {array.type}{list(array.shape)} {after}"
        for array, (name, after) in zip(arrays, words.items(), strict=True)
    ]
    sections = ["name: layer", "inputs:", *lines[:-1], "outputs:", lines[-1]]
    return "\n".join([*sections, "compute: |", f"  {compute}", ""])


def _byte_arrays(source: str, shapes: list[tuple[int, ...]]) -> list[Array]:
    """oneDNN's sums saturate on a CPU without VNNI, unless the weights have only 7 bits."""
    weights = Array(shapes[1], "in", "i8", halved=True)
    scales = Array(shapes[2][-1:])
    return [Array(shapes[0], "in", source), weights, scales, Array(shapes[2], "out", source)]


def _product(source: str, shape: tuple[int, int, int], packed: bool = False) -> Row:
    M, N, K = shape
    words, total = {"X": "", "F": "packed" * packed}, "sum(X[m, k] * F[k, n] for k)"
    if source == "bf16":
        arrays = [replace(array, type=source) for array in kernels.matmul(M, N, K).arrays]
    else:
        arrays = _byte_arrays(source, [(M, K), (K, N), (M, N)])
        words, total = words | {"scale": ""}, f"round({total} * (scale[n] / {DIVISOR}))"
    spec = _spec(arrays, words | {"Y": ""}, f"Y[m, n] = {total}")
    layer = Layer(replace(kernels.matmul(M, N, K), arrays=arrays), spec, packed)
    name = f"{M}x{N}x{K}" + "-signed" * (source == "i8")
    return Row(name, layer.race, 2 * M * N * K)


def _convolution(kernel: Kernel) -> Row:
    arrays = _byte_arrays("u8", [array.shape for array in kernel.arrays])
    pixel = "{STRIDE} * p + r - {PAD}, {STRIDE} * q + s - {PAD}".format_map(kernel.sizes)
    total = f"sum(X[n, {pixel}, c] * F[r, s, c, k] for r, s, c)"
    compute = f"Y[n, p, q, k] = round({total} * (scale[k] / {DIVISOR}))"
    spec = _spec(arrays, {"X": "pad(0)", "F": "", "scale": "", "Y": ""}, compute)
    name, operations = kernels.describe_convolution(kernel)
    return Row(name, Layer(replace(kernel, arrays=arrays), spec).race, operations)


def sections() -> list[Section]:
    def of_bytes(name: str, title: str, rows: list[Row]) -> Section:
        return Section(name, title, rows, yardsticks=("oneDNN",), types=("u8",))

    def of_bf16(name: str, title: str, rows: list[Row]) -> Section:
        return Section(name, title, rows, yardsticks=("PyTorch", "oneDNN"), types=("bf16",))

    plain = [_product("u8", shape) for shape in SQUARES + LAYERS] + [_product("i8", SQUARES[1])]
    packed = [_product("u8", shape, packed=True) for shape in LAYERS]
    layers = [_convolution(kernel) for kernel in kernels.convolutions("conv2d_nhwc")]
    return [
        of_bytes("bytes", "Requantised products", plain),
        of_bytes("packed", "Requantised products with packed weights", packed),
        of_bytes("nhwc", "Requantised convolutions in NHWC", layers),
        of_bf16("bf16", "Products", [_product("bf16", shape) for shape in SQUARES + LAYERS]),
        of_bf16(
            "bf16-packed",
            "Products with packed weights",
            [_product("bf16", shape, packed=True) for shape in LAYERS],
        ),
    ]


if __name__ == "__main__":
    sys.exit(command.main("low-precision", sections()))
