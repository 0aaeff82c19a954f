"""libcopt beside a tree interpreter and Numba, on a population of random formulas."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from bench.driver.problem import ROOT, BenchError
from bench.driver.regression import contestants
from bench.driver.regression.population import Contestant, Population, Scorer, Trees
from bench.driver.workshop import cpu_name

QUICK, TUNED, INTERPRETER, NUMBA = "copt, quick", "copt, tuned", "interpreter", "Numba"
BLOCKS = (256, 512, 1024, 2048)
ROUNDS, SURVIVORS = 3, 3
CACHES = ("COPT_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")

T = TypeVar("T")


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _fastest(scorer: Scorer, seconds: float) -> float:
    """Of at least one call."""
    end, best = time.perf_counter() + seconds, _timed(scorer)[1]
    while time.perf_counter() < end:
        best = min(best, _timed(scorer)[1])
    return best


def _best_interpreter(data: Population) -> Contestant:
    choices = [partial(contestants.interpreter, data, block) for block in BLOCKS]
    return min(choices, key=lambda choice: _fastest(choice(data.trees[:20]), 0.15))


def _check(scorers: dict[str, Scorer], errors: dict[str, np.ndarray]) -> None:
    """A formula near a pole has no error to agree on, so only the fitter half is compared."""
    expected = errors[INTERPRETER]
    fit = expected <= np.median(np.nan_to_num(expected, nan=np.inf))
    for name in scorers:
        if fit.any() and np.isclose(errors[name][fit], expected[fit], rtol=1e-2).mean() < 0.95:
            raise BenchError(f"{name} and the interpreter disagree")


def _race(title: str, data: Population, trees: Trees, rivals: dict[str, Contestant]) -> np.ndarray:
    """Prints a row for each rival, and gives the trees' errors."""
    scorers, compiling, errors, first = {}, {}, {}, {}
    for name, compile_trees in rivals.items():
        scorers[name], compiling[name] = _timed(partial(compile_trees, trees))
        errors[name], first[name] = _timed(scorers[name])
    _check(scorers, errors)
    best = dict(first)
    for _ in range(ROUNDS - 1):
        for name, scorer in scorers.items():
            best[name] = min(best[name], _fastest(scorer, 0.1))
    for name in rivals:
        figures = (
            1e3 * compiling[name] / len(trees),
            compiling[name] + first[name],
            1e-6 * len(trees) * data.rows / best[name],
            best[INTERPRETER] / best[name],
        )
        cells = " | ".join(
            f"{x:.0f}" if x >= 100 else f"{x:.3g}" if x >= 1e-3 else "0" for x in figures
        )
        print(f"| {title} | {name} | {cells} |", flush=True)
    return errors[QUICK]


def _numba(data: Population, on_card: bool) -> dict[str, Contestant]:
    """Numba, past the start-up of its compiler, if it works here."""
    compile_trees = partial(
        contestants.numba_on_card if on_card else contestants.numba_on_cpu, data
    )
    try:
        compile_trees(data.trees[-1:])
    except Exception as error:
        print(f"Numba is left out: {str(error).strip().splitlines()[0]}", file=sys.stderr)
        return {}
    return {NUMBA: compile_trees}


def _measure(options: argparse.Namespace, data: Population, side: str) -> None:
    card = contestants.Card(data) if side == "opencl" else None
    copt = contestants.Copt(options.prefix / "lib/libcopt.so", data, card)
    rivals: dict[str, Contestant] = {QUICK: copt.compile}
    rivals[INTERPRETER] = card.interpreter if card else _best_interpreter(data)
    numba = _numba(data, card is not None)
    cores = len(os.sched_getaffinity(0))
    print(f"\n### {card.name if card else cpu_name()}: {data.rows} rows, {cores} host cores\n")
    print(
        "| formulas | contestant | compiling, ms a formula | s to the first scores "
        "| million rows a second | over the interpreter |\n|---|---|---:|---:|---:|---:|"
    )
    _race("one", data, data.trees[1:2], rivals | numba)
    sample = data.trees[2 : 2 + options.sample]
    _race(f"{len(sample)} of them", data, sample, rivals | numba)
    _race("one more", data, [data.spare], rivals | numba)
    errors = _race(f"all {len(data.trees)}", data, data.trees, rivals)
    if options.budget > 0:
        survivors = [data.trees[place] for place in np.argsort(errors)[:SURVIVORS]]
        tuned: dict[str, Contestant] = {TUNED: partial(copt.compile, budget=options.budget)}
        _race(f"the best {len(survivors)}", data, survivors, tuned | rivals | numba)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/regression", description=__doc__)
    add = parser.add_argument
    add("--on", choices=("cpu", "opencl"), nargs="+", default=["cpu"], help="(default: cpu)")
    add("--formulas", type=int, default=1000, help="(default: 1000)")
    add("--rows", type=int, default=1000000, help="a multiple of 4 (default: 1000000)")
    add("--sample", type=int, default=8, help="formulas that Numba compiles (default: 8)")
    add("--budget", type=float, default=3, help="seconds to tune a survivor, or 0 (default: 3)")
    add("--prefix", type=Path, default=ROOT / "build", help="where copt is built or installed")
    options = parser.parse_args()
    if options.formulas < SURVIVORS or options.sample < 1 or options.rows < 8 or options.rows % 4:
        parser.error("it takes 3 formulas or more, a sample of 1, and 8 rows or more in fours")
    return options


def main() -> int:
    options = _parse()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ.update({name: f"{scratch}/{name}" for name in CACHES})
            data = Population(options.formulas, options.rows, Path(scratch))
            for side in options.on:
                _measure(options, data, side)
    except BenchError as error:
        print(f"bench/regression: error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
