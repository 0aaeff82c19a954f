"""What a row of a table asks of its contestants, and who they are."""

import csv
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).resolve().parents[2]
COPT = "copt"


class BenchError(Exception):
    """A row cannot be measured; the message says why."""


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...]
    role: Literal["in", "out", "inout"] = "in"
    type: str = "f32"
    source: Path | None = None  # a file of its bytes; by default it is random
    halved: bool = False  # of i8: only values from -64 to 63

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def width(self) -> int:
        return int(self.type.lstrip("bfiuc")) // 8

    @property
    def size(self) -> int:
        return self.count * self.width


@dataclass(frozen=True)
class Problem:
    """With no tolerance, inputs lie on a grid so coarse that sums of products are exact."""

    arrays: list[Array]
    settings: dict[str, int | str]
    tolerance: float = 0

    def arguments(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.settings.items()]


@dataclass(frozen=True)
class Contestant:
    """One way to run one library. Of those that share a name, the fastest counts."""

    name: str
    variant: str
    command: list[str]
    threads: int
    environment: dict[str, str] = field(default_factory=dict)
    checked: bool = True  # false for a yardstick that computes something else


def read_shapes(name: str) -> list[dict[str, str]]:
    lines = (ROOT / "bench" / name).read_text().splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))


def thread_choices(threads: int) -> list[int]:
    """A peer may use fewer threads than it is offered, if that is faster."""
    return sorted({threads, max(threads // 2, 1), 1}, reverse=True)
