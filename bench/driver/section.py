"""A benchmark is a list of sections, each a list of rows for a type and a count of threads."""

from collections.abc import Callable
from dataclasses import dataclass

from bench.driver.results import Result
from bench.driver.workshop import Workshop


@dataclass(frozen=True)
class Setting:
    type: str
    threads: int


Measurement = Callable[[], Result]


@dataclass(frozen=True)
class Row:
    name: str
    # Compiles the row's peers, and gives the function that tunes copt and measures.
    prepare: Callable[[Workshop, Setting], Measurement]
    operations: float = 0  # of a call; with none, the table shows times


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    rows: list[Row]
    peers: tuple[str, ...] = ()  # the fastest of these is the one to beat
    yardsticks: tuple[str, ...] = ()  # each of these gets a ratio of its own
    types: tuple[str, ...] = ("f32",)

    def key(self, row: Row, setting: Setting) -> str:
        return f"{self.name}/{row.name}/{setting.type}/{setting.threads}"
