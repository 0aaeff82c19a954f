"""Runs Kernel Tuner's strategies in its simulation mode, on a recording, free of noise.

It takes a job as JSON on the standard input, and prints for each of the job's settings the trials
of each seed as JSON. It writes files into the current folder.
"""

import contextlib
import json
import random
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np
import pyatf
from kernel_tuner.runners.simulation import SimulationRunner

# A strategy that has ended is started again, and pays nothing for what it has tried already.
MOST_STARTS = 50
CACHE = Path("cache.json")


class Finished(BaseException):
    """Passes through the strategies' own handlers."""


class Parameter(pyatf.TP):  # type: ignore[misc]
    """Kernel Tuner passes a constraint's source too, which pyATF's releases do not take."""

    def __init__(self, name: str, values: object, constraint: object, _source: object) -> None:
        super().__init__(name, values, constraint)


class Replay:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.programs = {tuple(point): program for point, program in job["points"]}
        self.near = set(job["near"])
        self.parameters = {f"p{i}": list(range(n)) for i, n in enumerate(job["counts"])}
        self.tried: set[int] = set()
        self.write_cache()

    def write_cache(self) -> None:
        rows = {
            ",".join(map(str, point)): dict(zip(self.parameters, point, strict=True))
            | {"time": 1e-6 * self.job["nanoseconds"][program]}
            for point, program in self.programs.items()
        }
        header = {"device_name": "recorded", "kernel_name": "recorded", "objective": "time"}
        space = {"tune_params_keys": list(self.parameters), "tune_params": self.parameters}
        CACHE.write_text(json.dumps(header | space | {"cache": rows}))

    def restriction(self) -> str:
        """As text, which is the only form that every strategy takes."""
        code = " + ".join(f"{name} * {16**i}" for i, name in enumerate(self.parameters))
        codes = {sum(place * 16**i for i, place in enumerate(point)) for point in self.programs}
        return f"({code}) in {codes}"

    def watch(self, run: Callable[..., object]) -> Callable[..., object]:
        def watched(runner: object, points: Iterable[Iterable[int]], options: object) -> object:
            points = list(points)
            for point in points:
                if (program := self.programs.get(tuple(point))) is not None:
                    self.tried.add(program)
                    if program in self.near or len(self.tried) >= self.job["limit"]:
                        raise Finished
            return run(runner, points, options)

        return watched

    def trials(self, strategy: str, options: dict[str, Any], seed: int) -> int:
        self.tried.clear()
        if strategy != "brute_force":  # which refuses the option, and needs none
            options = options | {"max_fevals": len(self.programs)}
        random.seed(seed)
        np.random.seed(seed)
        with contextlib.suppress(Finished):
            for start in range(MOST_STARTS):
                kernel_tuner.tune_kernel(
                    "recorded",
                    "void recorded(void) {}",
                    1,
                    [],
                    self.parameters,
                    restrictions=[self.restriction()],
                    lang="C",
                    quiet=True,
                    strategy=strategy,
                    strategy_options=dict(options),
                    cache=str(CACHE),
                    simulation_mode=True,
                    seed=seed * MOST_STARTS + start,
                )
            return int(self.job["limit"])
        return len(self.tried)

    def many(self, strategy: str, options: dict[str, Any]) -> list[int] | str:
        """As many of the job's seeds as fit in its seconds of CPU time; or why it fails."""
        found: list[int] = []
        deadline = time.process_time() + self.job["seconds"]
        for seed in self.job["seeds"]:
            try:
                found.append(self.trials(strategy, options, seed))
            except Exception as error:
                return f"{strategy} {options} fails: {error!r:.200}"
            if time.process_time() > deadline:
                break
        return found


def main() -> None:
    warnings.simplefilter("ignore")
    replay = Replay(json.load(sys.stdin))
    pyatf.TP = Parameter
    SimulationRunner.run = replay.watch(SimulationRunner.run)
    with contextlib.redirect_stdout(sys.stderr):
        results = [replay.many(*setting) for setting in replay.job["settings"]]
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
