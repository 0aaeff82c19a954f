"""Checks that contestants agree, and then times them in turn on the same arrays."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bench.driver.arrays import SharedArrays
from bench.driver.problem import COPT, BenchError, Contestant, Problem
from bench.driver.results import Result
from bench.driver.runner import Runner

TURN_SECONDS = 0.02
LEAST_ROUNDS = 3
# Time goes to those who might win: a variant leaves when it is this many times slower than its
# library's best, and a library when it is this many times slower than the fastest peer.
VARIANT_MARGIN, LIBRARY_MARGIN = 1.3, 3.0
# A call this long needs no warming up, so the call that was checked counts as a turn.
LONG_CALL_SECONDS = 0.25


def lower_quartile(times: list[float]) -> float:
    """As within a turn: noise only ever adds time."""
    return sorted(times)[len(times) // 4]


def _typical(runner: Runner) -> float:
    return lower_quartile(runner.times)


def _best_of_each(runners: list[Runner]) -> dict[str, Runner]:
    """Those who stayed to the end come before those who left after a few turns."""
    ranked = sorted((r for r in runners if r.times), key=lambda r: (len(r.times), -_typical(r)))
    return {runner.contestant.name: runner for runner in ranked}


def _contenders(runners: list[Runner]) -> list[Runner]:
    best: dict[str, float] = {}
    for runner in runners:
        name = runner.contestant.name
        best[name] = min([best.get(name, float("inf")), *runner.times])
    answers = {r.contestant.name for r in runners if r.contestant.checked} - {COPT}
    best_peer = min((best[name] for name in answers), default=float("inf"))

    def stays(runner: Runner) -> bool:
        name, fastest = runner.contestant.name, min(runner.times, default=0)
        if name not in answers:
            return fastest <= VARIANT_MARGIN * best[name]
        return fastest <= min(VARIANT_MARGIN * best[name], LIBRARY_MARGIN * best_peer)

    return [runner for runner in runners if stays(runner)]


class _Race:
    def __init__(self, arrays: SharedArrays, runners: list[Runner]) -> None:
        self.arrays = arrays
        self.runners = runners
        self.notes: list[str] = []
        self._expected: list[bytes] | None = None

    def keep(self, attempt: Callable[[Runner], bool]) -> None:
        """A peer that fails leaves with a note; a failure of copt's ends the row."""
        kept = []
        for runner in self.runners:
            try:
                if attempt(runner):
                    kept.append(runner)
            except BenchError as error:
                message = f"{runner.contestant.name} ({runner.contestant.variant}) {error}"
                if runner.contestant.name == COPT:
                    raise BenchError(message) from None
                self.notes.append(message)
                runner.times.clear()
                runner.close()
        self.runners = kept

    def check(self, runner: Runner) -> bool:
        self.arrays.reset_outputs()
        seconds = runner.take_turn(0)
        if runner.contestant.checked:
            if self._expected is None:
                self._expected = self.arrays.outputs()
            if not self.arrays.outputs_match(self._expected):
                raise BenchError("gave another answer")
        if seconds > LONG_CALL_SECONDS:
            runner.times.append(seconds)
        return True

    def run(self, seconds: float) -> None:
        def turn(runner: Runner) -> bool:
            if rounds > 0 or not runner.times:
                runner.times.append(runner.take_turn(TURN_SECONDS))
            return True

        deadline = time.monotonic() + seconds
        rounds = 0
        while rounds < LEAST_ROUNDS or time.monotonic() < deadline:
            self.keep(turn)
            rounds += 1
            # One disturbed turn must not put a contestant out, unless its calls are long.
            contenders = _contenders(self.runners)
            self.runners = [
                runner
                for runner in reversed(self.runners)
                if runner in contenders or (rounds == 1 and runner.times[0] < TURN_SECONDS)
            ]


def race(problem: Problem, contestants: list[Contestant], seconds: float, harness: Path) -> Result:
    """The first contestant that is checked gives the answer that the others must match."""
    with ExitStack() as stack:
        arrays = SharedArrays(problem, harness)
        stack.callback(arrays.close)
        runners = []
        for contestant in contestants:
            runners.append(Runner(contestant, problem, arrays))
            stack.callback(runners[-1].close)
        field = _Race(arrays, runners)
        field.keep(Runner.accepts)
        field.keep(field.check)
        field.run(seconds)
    best = _best_of_each(runners)
    return Result(
        seconds={name: _typical(runner) for name, runner in best.items()},
        variants={
            name: f"{runner.contestant.variant}, threads: {runner.contestant.threads}"
            for name, runner in best.items()
        },
        notes=field.notes,
    )
