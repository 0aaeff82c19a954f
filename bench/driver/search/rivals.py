"""Finds Kernel Tuner's best strategy and settings for a recording, and what that needs."""

import json
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.driver.search.recording import Recording
from bench.driver.search.replay import MARGIN, random_trials
from bench.driver.workshop import PEER_SOURCES, dependency_folder, fingerprint, run

Setting = tuple[str, dict[str, object]]

PYTHON = dependency_folder() / "kernel-tuner/bin/python"
SCRIPT = PEER_SOURCES / "kernel_tuner_replay.py"

# Its 10000 draws for each proposal would only repeat the points of a space this small.
SKOPT: dict[str, object] = {"skopt_kwargs": {"acq_optimizer_kwargs": {"n_points": 1000}}}

# Every strategy at its defaults, then the changes to those that suit a short search.
VARIANTS: dict[str, list[dict[str, object]]] = {
    "brute_force": [],
    "random_sample": [],
    "minimize": [{"method": "Powell"}, {"method": "COBYLA"}],
    "basinhopping": [{"method": "Powell"}],
    "dual_annealing": [{"method": "Powell"}],
    "diff_evo": [{"popsize": 8, "popsize_times_dimensions": False}],
    "genetic_algorithm": [{"popsize": 8, "method": "uniform", "mutation_chance": 5}],
    "nsga2": [{"popsize": 8}],
    "nsga3": [],
    "mls": [],
    "greedy_mls": [{"neighbor": "adjacent"}, {"restart": False}],
    "ordered_greedy_mls": [{"restart": False}],
    "greedy_ils": [{"neighbor": "adjacent"}, {"no_improvement": 10}],
    "simulated_annealing": [{"T": 0.01}],
    "pso": [{"popsize": 8}],
    "firefly_algorithm": [{"popsize": 8}],
    "hybrid_vndx": [{"temp0": 0.01}],
    "adaptive_tabu_greywolf": [{"pack_size": 4}],
    "pyatf_strategies": [{"searchtechnique": "auc_bandit"}],
    "bayes_opt": [{"popsize": 5}, {"popsize": 5, "method": "ei"}, {"popsize": 10, "method": "poi"}],
}
SETTINGS: list[Setting] = [
    *((name, options) for name, changes in VARIANTS.items() for options in [{}, *changes]),
    ("skopt", SKOPT),
]

# For each round: the settings that enter, and the seeds and CPU seconds that each gets at most.
# Seeds are fresh in each, so the luck that picked a setting does not count in its figure.
ROUNDS = [(len(SETTINGS), 8, 0.25), (10, 30, 1), (3, 200, 4)]


@dataclass(frozen=True)
class Rival:
    setting: str
    trials: float
    seeds: int


def _ask(job: dict[str, object], work: Path, prefix: list[str]) -> list[list[int] | str]:
    given = json.dumps(job)
    kept = work / f"kernel-tuner-{fingerprint([SCRIPT, given])}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            command = [*prefix, "env", "-C", folder, str(PYTHON), str(SCRIPT)]
            kept.write_text(run(command, {"OMP_NUM_THREADS": "1"}, given))
    trials: list[list[int] | str] = json.loads(kept.read_text())
    return trials


def best_rival(recording: Recording, work: Path, prefix: list[str]) -> Rival:
    space: dict[str, object] = {
        "counts": [len(values) for values in recording.parameters.values()],
        "points": list(recording.points.items()),
        "nanoseconds": [program.calm for program in recording.programs],
        "near": sorted(recording.near_best(MARGIN)),
        # A run that takes this long is cut short, and counts as if it had arrived.
        "limit": min(round(2 * random_trials(recording)), len(recording.programs)),
    }
    settings = SETTINGS
    for number, (entrants, seeds, seconds) in enumerate(ROUNDS):
        settings = settings[:entrants]
        fresh = list(range(1000 * number, 1000 * number + seeds))
        job = space | {"settings": settings, "seeds": fresh, "seconds": seconds}
        pairs = []
        for setting, answer in zip(settings, _ask(job, work, prefix), strict=True):
            if isinstance(answer, str):
                print(f"bench/search: Kernel Tuner's {answer}", file=sys.stderr)
            else:
                pairs.append((setting, answer))
        ranked = sorted(pairs, key=lambda pair: statistics.mean(pair[1]))
        settings = [setting for setting, _ in ranked]
    (name, options), trials = ranked[0]
    words = [name, *(f"{key}={value}" for key, value in options.items() if key not in SKOPT)]
    return Rival(" ".join(words), statistics.mean(trials), len(trials))
