"""The sections of bench/gemm."""

import random
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bench.driver import command, costs, growth
from bench.driver.problem import read_shapes
from bench.driver.product import PEERS, Product
from bench.driver.results import Result
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import Workshop, run

BOTH_TYPES = ("f32", "f64")
PEAK, ALONE = "peak", "product alone"


def _listed_products() -> list[Product]:
    return [
        Product(
            int(shape["m"]),
            int(shape["n"]),
            int(shape["k"]),
            column_major=shape["layout"] == "column",
            transpose_a=shape["transpose_a"] == "1",
            transpose_b=shape["transpose_b"] == "1",
        )
        for shape in read_shapes("gemm_shapes.csv")
    ]


def _drawn_products() -> list[Product]:
    """Twice each: small, medium, large, thin in each size, thin in two, and of any proportions."""
    thin, small, medium, large, anything = (1, 12), (8, 64), (64, 400), (400, 1400), (2, 2000)
    kinds = [(small,) * 3, (medium,) * 3, (large,) * 3, (thin, large, large), (large, thin, large)]
    kinds += [(large, large, thin), (thin, small, large), (anything,) * 3]
    draws = random.Random(1)
    sizes = [
        [round(low * (high / low) ** draws.random()) for low, high in kind]
        for kind in kinds
        for _ in range(2)
    ]
    return [Product(m, n, k) for m, n, k in sizes]


def _tuned(product: Product, workshop: Workshop, setting: Setting) -> Measurement:
    peers = product.peers(workshop, setting.threads)
    problem = product.problem(setting.type)
    return lambda: workshop.race(problem, [*peers, product.copt(workshop, setting)])


def _beside_peak(product: Product, workshop: Workshop, setting: Setting) -> Measurement:
    race = _tuned(product, workshop, setting)
    probe = [str(workshop.copt_gen.with_name("bench-peak")), setting.type, str(setting.threads)]

    def measure() -> Result:
        before = float(run(probe))
        result = race()
        result.seconds[PEAK] = product.operations / max(before, float(run(probe)))
        return result

    return measure


def _general(product: Product, workshop: Workshop, setting: Setting) -> Measurement:
    peers = product.blas(workshop, "OpenBLAS", setting.threads)

    def measure() -> Result:
        # Every row has the same spec, so after the first copt-gen finds it all in its database.
        spec = product.spec(setting.type, general=True)
        folder = workshop.generate(f"general-{setting.type}", spec, setting.threads)
        copt = workshop.generated_contestant(folder, costs.GENERAL_CALL, setting.threads)
        return workshop.race(product.problem(setting.type), [*peers, copt])

    return measure


def _fused(product: Product, workshop: Workshop, setting: Setting) -> Measurement:
    fused = replace(product, bias_and_relu=True)
    peers = fused.blas(workshop, "OpenBLAS", setting.threads)

    def measure() -> Result:
        alone = replace(product.copt(workshop, setting, output=3), name=ALONE, checked=False)
        contestants = [*peers, alone, fused.copt(workshop, setting, output=3)]
        return workshop.race(fused.problem(setting.type), contestants)

    return measure


def _packed(product: Product, workshop: Workshop, setting: Setting) -> Measurement:
    peers = product.onednn(workshop, setting.threads)
    problem = product.problem(setting.type)
    return lambda: workshop.race(problem, [*peers, product.copt(workshop, setting)])


def _layers() -> list[Product]:
    """The two feed-forward layers of BERT-base, and a square one, each for a few batches."""
    batches = {(3072, 768): (1, 4, 16, 128), (768, 3072): (2, 32), (384, 384): (8, 64)}
    return [Product(m, n, k, packed=True) for (n, k), ms in batches.items() for m in ms]


def _rows(
    prepare: Callable[[Product, Workshop, Setting], Measurement], products: list[Product]
) -> list[Row]:
    return [Row(each.name, partial(prepare, each), each.operations) for each in products]


def sections() -> list[Section]:
    tuned = _rows(_tuned, _listed_products())
    peak = _rows(_beside_peak, [Product(1024, 1024, 1024)])
    general = _rows(_general, _drawn_products())
    fused = _rows(_fused, [Product(128, 3072, 768), Product(512, 512, 512)])
    return [
        Section("tuned", "Tuned for each shape", tuned, PEERS, (), BOTH_TYPES),
        Section("peak", "Share of the multiply-add peak", peak, PEERS, (PEAK,), BOTH_TYPES),
        Section("general", "The general kernel", general, (), ("OpenBLAS",), BOTH_TYPES),
        Section("fused", "With bias and ReLU", fused, (), (ALONE, "OpenBLAS"), BOTH_TYPES),
        Section("packed", "With packed weights", _rows(_packed, _layers()), ("oneDNN",)),
        Section("costs", "Costs", costs.ROWS + growth.ROWS),
    ]


if __name__ == "__main__":
    sys.exit(command.main("gemm", sections()))
