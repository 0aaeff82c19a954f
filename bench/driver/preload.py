"""The sections of bench/blas: one program, linked with -lblas, under each preloaded library."""

import sys
from functools import cache, partial
from pathlib import Path

from bench.driver import blas, command
from bench.driver.problem import COPT, Contestant, thread_choices
from bench.driver.product import Product
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import PEER_SOURCES, Word, Workshop, run

SYSTEM = "system"
LETTERS = {"f32": "s", "f64": "d"}


def _products(*shapes: tuple[int, int, int, str]) -> list[Product]:
    return [Product(m, n, k, True, ops[0] == "t", ops[1] == "t") for m, n, k, ops in shapes]


# A product with one column is a call of gemv.
LISTED = _products(
    (8, 8, 8, "nn"),
    (35, 700, 2048, "nn"),
    (64, 64, 64, "tn"),
    (512, 512, 512, "nt"),
    (512, 1, 256, "nn"),
    (256, 1, 512, "tn"),
)
OTHERS = _products(
    (13, 11, 17, "nn"),
    (100, 90, 110, "tt"),
    (300, 400, 64, "nt"),
    (250, 250, 250, "tn"),
    (1000, 1000, 1000, "nn"),
    (300, 1, 400, "nn"),
    (400, 1, 300, "tn"),
)


def _blas_shape(letter: str, p: Product) -> str:
    flags = p.name[-2:]
    if p.n > 1:
        return f"{letter}gemm:{flags}:{p.m}x{p.n}x{p.k}"
    return f"{letter}gemv:t:{p.k}x{p.m}" if p.transpose_a else f"{letter}gemv:n:{p.m}x{p.k}"


@cache
def _drop_in(copt_gen: Path, folder: Path, *options: str) -> Path:
    """One library serves every row. Its lock keeps the tuning for later runs."""
    words: list[Word] = [copt_gen, "-o", folder, "--lock", folder / "copt_blas.lock", *options]
    for letter in LETTERS.values():
        words += [f"--blas-shape={_blas_shape(letter, product)}" for product in LISTED]
    (folder / "summary.txt").write_text(run(words))
    return folder / "libcopt_blas.so"


def _prepare(product: Product, workshop: Workshop, setting: Setting) -> Measurement:
    program = [workshop.program("blas-program", [PEER_SOURCES / "blas_program.c", "-lblas"])]
    contestants = [Contestant(SYSTEM, "as linked", program, 1)] if workshop.wants(SYSTEM) else []
    if library := workshop.library("OpenBLAS", blas.LIBRARIES["OpenBLAS"]):
        contestants += [
            Contestant("OpenBLAS", "preloaded", program, count, {"LD_PRELOAD": str(library)})
            for count in thread_choices(setting.threads)
        ]

    def with_copt() -> list[Contestant]:
        folder = workshop.folder / "generated" / f"blas-{setting.threads}"
        options = ["--threads", str(setting.threads), *workshop.copt_options]
        preload = {"LD_PRELOAD": str(_drop_in(workshop.copt_gen, folder, *options))}
        return [*contestants, Contestant(COPT, "preloaded", program, setting.threads, preload)]

    return lambda: workshop.race(product.problem(setting.type), with_copt())


def sections() -> list[Section]:
    return [
        Section(
            name,
            title,
            [Row(each.name, partial(_prepare, each), each.operations) for each in products],
            yardsticks=("OpenBLAS", SYSTEM),
            types=tuple(LETTERS),
        )
        for name, title, products in (
            ("listed", "Shapes that were listed", LISTED),
            ("others", "Other shapes", OTHERS),
        )
    ]


if __name__ == "__main__":
    sys.exit(command.main("blas", sections()))
