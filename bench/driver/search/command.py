"""How well copt's search does: replayed on recorded spaces, and repeated on this machine."""

import argparse
import shlex
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.driver.command import set_up
from bench.driver.problem import ROOT, BenchError
from bench.driver.search import recording, repeat, replay, rivals
from bench.driver.search.record import Recorder, Tools
from bench.driver.search.spaces import SUBSPACES, Subspace
from bench.driver.workshop import cpu_name

Rows = Iterator[list[str]]  # the first is the head


def _subspaces(options: argparse.Namespace) -> list[Subspace]:
    return [space for space in SUBSPACES if space.name in options.spaces]


def _label(space: Subspace) -> str:
    return space.name + (" (held out)" if space.held_out else "")


def _record(options: argparse.Namespace) -> Rows:
    yield ["space", "points", "programs"]
    program = options.programs / "bench-record"
    tools = Tools(program, options.work, options.compile_prefix, options.prefix)
    for space in _subspaces(options):
        made = Recorder(space, tools).record()
        recording.write(made, space.recording)
        yield [space.name, str(len(made.points)), str(len(made.programs))]


def _trials(options: argparse.Namespace) -> Rows:
    ours = ["copt, no guesses", "of random", "copt", "of random"]
    yield ["space", "programs", "within 5%", "random", *ours, "Kernel Tuner", "its best"]
    for space in _subspaces(options):
        recorded = recording.read(space.recording)
        drawn = replay.random_trials(recorded)
        counts = (len(recorded.programs), len(recorded.near_best(replay.MARGIN)))
        row = [_label(space), *map(str, counts), f"{drawn:.1f}"]
        for guessing in (False, True):
            program = options.programs / "bench-replay"
            trials = replay.copt_trials(program, recorded, guessing, options.seeds)
            row += [f"{trials:.1f}", f"{trials / drawn:.2f}"]
        if options.no_rivals or not rivals.PYTHON.exists():
            yield [*row, "", "left out"]
        else:
            rival = rivals.best_rival(recorded, options.work, options.compile_prefix)
            yield [*row, f"{rival.trials:.1f}", f"{rival.setting} ({rival.seeds} seeds)"]


def _choices(options: argparse.Namespace) -> Rows:
    yield ["space", "median loss", "95th percentile", "worst", "triples within 3%"]
    for space in _subspaces(options):
        program, recorded = options.programs / "bench-replay", recording.read(space.recording)
        ratios = replay.copt_choices(program, recorded, options.budget, max(options.seeds, 3))
        triples = zip(ratios[::3], ratios[1::3], ratios[2::3], strict=False)
        agreeing = statistics.mean(max(triple) <= 1.03 * min(triple) for triple in triples)
        losses = [statistics.median(ratios), sorted(ratios)[len(ratios) * 95 // 100], max(ratios)]
        yield [_label(space), *(f"{ratio - 1:.1%}" for ratio in losses), f"{agreeing:.0%}"]


def _repeats(options: argparse.Namespace) -> Rows:
    yield ["kernel", "threads", *(f"{tuning}, µs" for tuning in repeat.TUNINGS), "spread"]
    copt_gen, threads = str(options.programs / "copt-gen"), options.threads
    for name in options.kernels:
        repetition = repeat.Repetition(name, str(options.work), copt_gen, options.budget, threads)
        seconds = repetition.measure(options.prefix)
        sizes = "x".join(map(str, repeat.KERNELS[name].sizes.values()))
        times = [f"{1e6 * own:.1f}" for own in seconds]
        yield [f"{name} {sizes}", str(threads), *times, f"{max(seconds) / min(seconds) - 1:.1%}"]


SECTIONS: dict[str, tuple[str, Callable[[argparse.Namespace], Rows]]] = {
    "record": ("Spaces recorded on {cpu}", _record),
    "trials": ("Mean trials until a program within 5% of the fastest, {seeds} seeds", _trials),
    "choices": ("What {seeds} simulated tunings of {budget:g} s choose", _choices),
    "repeats": ("Three fresh tunings with --budget {budget:g}, on {cpu}", _repeats),
}


def _some_of(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for word in text.split(","):
            if word not in known:
                raise argparse.ArgumentTypeError(f"'{word}' is none of {', '.join(known)}")
        return text.split(",")

    return parse


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def _folder(text: str) -> Path:
    return Path(text).resolve()


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/search", description=__doc__)
    add = parser.add_argument
    sections, spaces, kernels = [*SECTIONS], [space.name for space in SUBSPACES], [*repeat.KERNELS]
    add("--sections", type=_some_of(sections), default=sections[1:], help=", ".join(sections))
    add("--spaces", type=_some_of(spaces), default=spaces, help=", ".join(spaces))
    add("--kernels", type=_some_of(kernels), default=kernels, help=", ".join(kernels))
    add("--seeds", type=_count, default=300, help="of each replay (default: 300)")
    add("--budget", type=_count, default=30, help="seconds for each tuning (default: 30)")
    add("--threads", type=_count, default=1, help="of the repeated tunings (default: 1)")
    add("--no-rivals", action="store_true", help="leave out Kernel Tuner")
    add("--prefix", type=shlex.split, default=[], metavar="COMMAND", help="for all that is timed")
    add("--compile-prefix", type=shlex.split, default=[], metavar="COMMAND", help="for other work")
    add("--programs", type=_folder, metavar="DIR", help="use these; install and build nothing")
    add("--work", type=_folder, default=ROOT / "build/bench-work/search", metavar="DIR")
    return parser.parse_args()


def main() -> int:
    options = _parse()
    try:
        if not options.programs:
            set_up("bench-record", "bench-replay")
            options.programs = ROOT / "build/bin"
        options.work.mkdir(parents=True, exist_ok=True)
        for title, section in (SECTIONS[name] for name in options.sections):
            print(f"{title.format(cpu=cpu_name(), **vars(options))}:\n")
            for number, row in enumerate(section(options)):
                print(f"| {' | '.join(row)} |", flush=True)
                if number == 0:
                    print("|---" + "|---:" * (len(row) - 1) + "|")
            print()
    except (BenchError, OSError) as error:
        print(f"bench/search: error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
