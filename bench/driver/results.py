"""Measured rows, kept in a JSON file that grows a row at a time."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.driver.problem import BenchError

VERSION = 1


@dataclass
class Result:
    seconds: dict[str, float] = field(default_factory=dict)  # a call, for each contestant
    variants: dict[str, str] = field(default_factory=dict)  # how each reached that time
    figures: dict[str, float] = field(default_factory=dict)  # of a row that is not a race
    notes: list[str] = field(default_factory=list)
    conditions: str = ""  # any device, the CPU and copt's budget
    date: str = ""


def load(path: Path) -> dict[str, Result]:
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_text())
        if stored["version"] != VERSION:
            raise BenchError(f"{path} has version {stored['version']}, not {VERSION}")
        return {key: Result(**row) for key, row in stored["rows"].items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BenchError(f"{path} is not a file of results: {error}") from None


def add(path: Path, key: str, result: Result) -> None:
    rows = {name: asdict(row) for name, row in (load(path) | {key: result}).items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(path.name + ".new")
    temporary.write_text(json.dumps({"version": VERSION, "rows": rows}, indent=1) + "\n")
    temporary.replace(path)
