"""Records a sub-space in short pieces, each of which is saved, so that a run can be resumed."""

import itertools
import json
import random
import statistics
from dataclasses import dataclass
from pathlib import Path

from bench.driver.problem import BenchError
from bench.driver.search.recording import Point, Program, Recording
from bench.driver.search.spaces import Subspace
from bench.driver.workshop import Word, cpu_name, run

PIECE_SECONDS = 20
BATCH = 8  # bench-record times this many points in turn
ROUNDS = 6  # of every program
# Then, since some have not met a calm moment yet: a ratio to the fastest, and further rounds for
# the programs within it.
CLOSER_LOOKS = [(1.55, 8), (1.2, 16)]
BUSY = 1.15  # a batch that is this much slower than at its best has met a neighbour


@dataclass(frozen=True)
class Tools:
    program: Path
    work: Path
    compile_prefix: list[str]
    time_prefix: list[str]


def _nearest(values: list[str], wanted: str) -> int:
    if wanted in values or not wanted.isdigit():
        return values.index(wanted) if wanted in values else 0
    return min(range(len(values)), key=lambda i: abs(int(values[i]) - int(wanted)))


class Recorder:
    def __init__(self, subspace: Subspace, tools: Tools) -> None:
        self.subspace, self.tools = subspace, tools
        self.parameters = subspace.parameters
        self.guesses = self._read_guesses()
        self.fixed = " ".join(
            f"{name}={value}"
            for name, value in self.guesses[0].items()
            if name not in self.parameters
        )
        places = (range(len(values)) for values in self.parameters.values())
        self.texts = {point: self._text(point) for point in itertools.product(*places)}
        self.path = tools.work / f"{subspace.name}.json"
        # For each step, bench-record's answers so far, as pairs of a point's text and an answer.
        self.answers: dict[str, list[list[str]]] = (
            json.loads(self.path.read_text()) if self.path.exists() else {}
        )

    def _run(self, action: str, lines: list[str], prefix: list[str]) -> list[str]:
        space = self.subspace
        command: list[Word] = [*prefix, self.tools.program, action, space.spec, space.template]
        command += [self.tools.work, str(PIECE_SECONDS)]
        return run(command, given="".join(f"{line}\n" for line in lines)).splitlines()

    def _read_guesses(self) -> list[dict[str, str]]:
        rows = [line.split() for line in self._run("space", [], [])]
        offered = {row[1]: set(row[2:]) for row in rows if row[0] == "parameter"}
        for name, values in self.parameters.items():
            if not offered.get(name, set()).issuperset(values):
                raise BenchError(f"{self.subspace.template} lacks a value of {name} on this CPU")
        return [dict(word.split("=") for word in row[1:]) for row in rows if row[0] == "guess"]

    def _text(self, point: Point) -> str:
        pairs = zip(self.parameters.items(), point, strict=True)
        return " ".join([*(f"{name}={values[i]}" for (name, values), i in pairs), self.fixed])

    def _ask(self, step: str, lines: list[str]) -> list[list[str]]:
        action = step.split()[0]
        prefix = self.tools.time_prefix if action == "time" else self.tools.compile_prefix
        done = self.answers.setdefault(step, [])
        if [line for line, _ in done] != lines[: len(done)]:
            raise BenchError(f"{self.path} is of another space; delete it to start again")
        while rest := lines[len(done) :]:
            answers = self._run(action, rest, prefix)
            done += [[line, answer] for line, answer in zip(rest, answers, strict=False)]
            unfinished = self.path.with_suffix(".new")
            unfinished.write_text(json.dumps(self.answers))
            unfinished.replace(self.path)
        return done

    def _time(self, step: str, lines: list[str], rounds: int) -> list[list[tuple[str, float]]]:
        """Batches of programs with their seconds. Each round takes them in another order."""
        shuffler = random.Random(step)
        order = [line for _ in range(rounds) for line in shuffler.sample(lines, len(lines))]
        pairs = [(line, float(answer)) for line, answer in self._ask(step, order)]
        return [pairs[i : i + BATCH] for i in range(0, len(pairs), BATCH)]

    def _time_programs(self, lines: list[str]) -> list[Program]:
        batches = self._time("time all", lines, ROUNDS)
        calm = _calm_times(batches)
        for ratio, rounds in CLOSER_LOOKS:
            close = [line for line in lines if calm[line] <= ratio * min(calm.values())]
            batches += self._time(f"time within {ratio}", close, rounds)
            calm = _calm_times(batches)
        slowdowns = _slowdowns(batches, calm)
        usual = statistics.median(slowdowns.values()) if slowdowns else 1
        return [
            Program(round(1e9 * calm[line]), round(1e9 * calm[line] * slowdowns.get(line, usual)))
            for line in lines
        ]

    def record(self) -> Recording:
        lines = list(self.texts.values())
        keys = {line: row[1] for line, row in zip(lines, self._ask("compile", lines), strict=True)}
        by_key = {key: line for line, key in keys.items() if key != "invalid"}
        for line, verdict in self._ask("verify", list(by_key.values())):
            if verdict != "ok":
                raise BenchError(f"{self.subspace.name} gives a wrong result with {line}")
        places = {key: place for place, key in enumerate(by_key)}
        points = {p: places[keys[line]] for p, line in self.texts.items() if keys[line] in places}
        guesses = dict.fromkeys(
            tuple(_nearest(values, guess[name]) for name, values in self.parameters.items())
            for guess in self.guesses
        )
        programs = self._time_programs(list(by_key.values()))
        valid = [guess for guess in guesses if guess in points]
        return Recording(cpu_name(), self.fixed, self.parameters, valid, programs, points)


def _calm_times(batches: list[list[tuple[str, float]]]) -> dict[str, float]:
    """Each figure is already a lower quartile, and noise only ever adds time."""
    calm: dict[str, float] = {}
    for line, seconds in itertools.chain(*batches):
        calm[line] = min(seconds, calm.get(line, seconds))
    return calm


def _slowdowns(batches: list[list[tuple[str, float]]], calm: dict[str, float]) -> dict[str, float]:
    """How much each program loses in the batches that were slow as a whole."""
    found: dict[str, list[float]] = {}
    for batch in batches:
        if statistics.median(seconds / calm[line] for line, seconds in batch) > BUSY:
            for line, seconds in batch:
                found.setdefault(line, []).append(seconds / calm[line])
    return {line: statistics.median(ratios) for line, ratios in found.items()}
