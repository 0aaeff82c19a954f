"""A recorded space, and its file. docs/benchmarks.md describes the format."""

from dataclasses import dataclass
from pathlib import Path

from bench.driver.problem import BenchError

HEADER = "copt-recording 1"

Point = tuple[int, ...]  # for each parameter, a place in its values


@dataclass(frozen=True)
class Program:
    """What all points with the same source text compile to."""

    calm: int  # nanoseconds of a call on a calm machine
    busy: int  # the same while a neighbour slows the core


@dataclass(frozen=True)
class Recording:
    machine: str
    fixed: str  # the parameters that do not vary, as `name=value` words
    parameters: dict[str, list[str]]
    guesses: list[Point]
    programs: list[Program]
    points: dict[Point, int]  # every valid point, with its program's place

    def near_best(self, margin: float) -> set[int]:
        """The programs that take at most `margin` times as long as the fastest."""
        limit = margin * min(program.calm for program in self.programs)
        return {i for i, program in enumerate(self.programs) if program.calm <= limit}


def _word(point: Point) -> str:
    return "".join(f"{place:x}" for place in point)


def write(recording: Recording, path: Path) -> None:
    lines = [HEADER, f"machine {recording.machine}", f"fixed {recording.fixed}"]
    lines += [f"parameter {name} {' '.join(row)}" for name, row in recording.parameters.items()]
    lines.append(" ".join(["guesses", *map(_word, recording.guesses)]))
    for place, program in enumerate(recording.programs):
        points = [_word(point) for point, own in recording.points.items() if own == place]
        lines.append(f"{program.calm} {program.busy} {' '.join(points)}")
    path.write_text("\n".join(lines) + "\n")


class _Reader:
    def __init__(self) -> None:
        self.texts = {"machine": "", "fixed": ""}
        self.parameters: dict[str, list[str]] = {}
        self.guesses: list[Point] = []
        self.programs: list[Program] = []
        self.points: dict[Point, int] = {}

    def point(self, word: str) -> Point:
        point = tuple(int(digit, 16) for digit in word)
        counts = [len(values) for values in self.parameters.values()]
        if len(point) != len(counts) or any(p >= n for p, n in zip(point, counts, strict=True)):
            raise ValueError(f"'{word}' is no point of the space")
        return point

    def take(self, line: str) -> None:
        first, *rest = line.split()
        if first in self.texts:
            self.texts[first] = " ".join(rest)
        elif first == "parameter":
            name, *values = rest
            self.parameters[name] = values
        elif first == "guesses":
            self.guesses = [self.point(word) for word in rest]
        else:
            busy, *words = rest
            if min(int(first), int(busy)) <= 0 or not words:
                raise ValueError("a program needs two times above 0, and a point")
            self.points |= {self.point(word): len(self.programs) for word in words}
            self.programs.append(Program(int(first), int(busy)))


def read(path: Path) -> Recording:
    try:
        lines = path.read_text(errors="replace").splitlines()
    except OSError as error:
        raise BenchError(f"cannot read {path}: {error.strerror}") from None
    if lines[:1] != [HEADER]:
        raise BenchError(f"{path}:1: expected '{HEADER}'")
    r = _Reader()
    for number, line in enumerate(lines[1:], 2):
        try:
            r.take(line)
        except ValueError as error:
            raise BenchError(f"{path}:{number}: {error}") from None
    if not r.guesses or any(guess not in r.points for guess in r.guesses):
        raise BenchError(f"{path}: it needs guesses, and a time for each")
    return Recording(
        r.texts["machine"], r.texts["fixed"], r.parameters, r.guesses, r.programs, r.points
    )
