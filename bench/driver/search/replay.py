"""Runs copt's own search on a recording, and works out what random search needs there."""

import random
import statistics
from pathlib import Path

from bench.driver.search.recording import Recording
from bench.driver.workshop import run

MARGIN = 1.05  # a search has arrived once it tries a program this near to the fastest
ENDLESS = 1e6  # a budget with which a search neither runs out of time nor gives up


def _replay(
    program: Path, recording: Recording, guessing: bool, arguments: list[float]
) -> list[tuple[int, int]]:
    """For each seed, its trials and its chosen program."""
    lists: list[list[tuple[int, ...]]] = [
        [(len(values),) for values in recording.parameters.values()],
        recording.guesses if guessing else [],
        [(own.calm, own.busy) for own in recording.programs],
        [(*point, place) for point, place in recording.points.items()],
    ]
    numbers = [n for rows in lists for row in [(len(rows),), *rows] for n in row]
    output = run([program, *map(str, arguments)], given=" ".join(map(str, numbers)))
    return [(int(trials), int(chosen)) for trials, chosen in map(str.split, output.splitlines())]


def copt_trials(program: Path, recording: Recording, guessing: bool, seeds: int) -> float:
    """The mean number of distinct programs that it compiles until it arrives."""
    goal = MARGIN * min(own.calm for own in recording.programs)
    runs = _replay(program, recording, guessing, [seeds, ENDLESS, goal])
    return statistics.mean(trials for trials, _ in runs)


def copt_choices(program: Path, recording: Recording, budget: float, seeds: int) -> list[float]:
    """The time of what each whole tuning chooses, over the fastest program's."""
    fastest = min(own.calm for own in recording.programs)
    runs = _replay(program, recording, True, [seeds, budget, 0])
    return [recording.programs[chosen].calm / fastest for _, chosen in runs]


def random_trials(recording: Recording, seeds: int = 2000) -> float:
    """As for copt: points in a random order, of which only a new program costs a trial."""
    near = recording.near_best(MARGIN)
    programs = list(recording.points.values())
    draws = random.Random(0)

    def once() -> int:
        seen: set[int] = set()
        while (drawn := draws.choice(programs)) not in near:
            seen.add(drawn)
        return len(seen) + 1

    return statistics.mean(once() for _ in range(seeds))
