"""The sections of bench/formulas for recurrences and random streams."""

import array
import random
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.driver import kernel_peers
from bench.driver.kernels import Kernel
from bench.driver.problem import Array
from bench.driver.results import Result
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import Workshop

# The peers' modules have the same numbers.
FILTER = {"b0": "0.0625", "b1": "0.125", "b2": "0.0625", "a1": "-1.5", "a2": "0.75"}
OPTION = {"seed": "1", "spot": "100", "strike": "105", "rate": "0.03"}
OPTION |= {"volatility": "0.2", "years": "1"}
SAMPLING_ERROR = 5e-3  # each contestant draws from a generator of its own


def _biquad(channels: int, steps: int, _folder: Path) -> Kernel:
    arrays = [Array((channels, steps)), Array((channels, steps), "out")]
    return Kernel("biquad", {"C": channels, "T": steps}, arrays, data=FILTER)


def _tridiagonal(systems: int, rows: int, folder: Path) -> Kernel:
    shape, diagonal = (systems, rows), folder / f"diagonal-{systems}x{rows}.f32"
    draws = random.Random(1)
    folder.mkdir(parents=True, exist_ok=True)
    diagonal.write_bytes(array.array("f", [draws.uniform(3, 4) for _ in range(systems * rows)]))
    arrays = [Array(shape), Array(shape, source=diagonal), Array(shape), Array(shape)]
    sizes, data = {"B": systems, "N": rows}, {"middle": "uniform(3, 4)"}
    return Kernel("tridiagonal", sizes, [*arrays, Array(shape, "out")], data=data)


def _option(paths: int, _folder: Path) -> Kernel:
    return Kernel("option_price", {"P": paths}, [Array((1,), "out")], SAMPLING_ERROR, data=OPTION)


def _race(
    case: partial[Kernel], modules: dict[str, str], workshop: Workshop, setting: Setting
) -> Measurement:
    kernel = case(workshop.folder)
    problem = kernel.problem()
    problem = replace(problem, settings=problem.settings | {"passed": " ".join(kernel.sizes)})
    peers = [
        contestant
        for name, module in modules.items()
        for contestant in kernel_peers.python_module(name, module, workshop, setting.threads)
    ]
    scalars = [value for value in kernel.data.values() if not value.startswith("uniform")]
    call = f"{kernel.name}({', '.join([*scalars, kernel.c_arguments()])})"

    def measure() -> Result:
        folder = kernel.generate(workshop, setting.threads)
        copt = workshop.generated_contestant(folder, call, setting.threads)
        return workshop.race(problem, [*peers, copt])

    return measure


def _section(name: str, title: str, cases: list[partial[Kernel]], second: str) -> Section:
    modules = {"Numba": "sequences_numba", second: "sequences_numpy"}
    labels = [f"{case.func.__name__[1:]}-{'x'.join(map(str, case.args))}" for case in cases]
    rows = [Row(a, partial(_race, b, modules)) for a, b in zip(labels, cases, strict=True)]
    return Section(name, title, rows, tuple(modules))


def sections() -> list[Section]:
    lines = [partial(_biquad, *shape) for shape in ((256, 4800), (16, 65536), (2, 48000))]
    lines += [partial(_tridiagonal, *shape) for shape in ((2048, 250), (16384, 32), (64, 4096))]
    return [
        _section("recurrences", "Recurrences", lines, "SciPy"),
        _section("random", "Monte Carlo", [partial(_option, 2**22)], "NumPy"),
    ]
