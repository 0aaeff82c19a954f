"""How the rate of trials grows with the ranks of `copt-gen --mpi`, on this host."""

import argparse
import os
import re
import shlex
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from bench.driver.problem import ROOT, BenchError
from bench.driver.workshop import Word, cpu_name, run

SIZES = (24, 40, 56, 72, 88, 104, 120, 136, 152, 168, 184, 200)

# Each rank is bound to a core of its own, and talks through shared memory.
LAUNCHER = (
    "mpirun --bind-to core --mca pml ob1 --mca btl self,vader --mca plm isolated"
    " --mca oob_tcp_if_include lo"
)
OWN_TIMING_LOCK = 'COPT_TIMING_LOCK="$COPT_TIMING_LOCK.$OMPI_COMM_WORLD_RANK" exec "$@"'


def _spec(size: int) -> str:
    return (
        f"name: product{size}\n"
        f"inputs:\n  A: f32[{size}, {size}]\n  B: f32[{size}, {size}]\n"
        f"outputs:\n  C: f32[{size}, {size}]\n"
        "compute: C[m, n] = sum(A[m, k] * B[k, n] for k)\n"
    )


def _generate(command: list[Word], scratch: Path) -> None:
    specs = [scratch / f"product{size}.yaml" for size in SIZES]
    for size, path in zip(SIZES, specs, strict=True):
        path.write_text(_spec(size))
    options: list[Word] = ["--name", "products", "--threads", "1", "-o", scratch]
    environment = {"COPT_CACHE_DIR": str(scratch), "COPT_TIMING_LOCK": str(scratch / "timing")}
    run([*command, *specs, *options], environment)


def _measure(options: argparse.Namespace, ranks: int, apart: bool, warm: Path) -> tuple[int, float]:
    """The distinct candidates that were timed, and the seconds of the whole command."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "copt.db").write_bytes((warm / "copt.db").read_bytes())
        command: list[Word] = [*options.launcher, "-n", str(ranks)]
        command += ["sh", "-c", OWN_TIMING_LOCK, "sh"] if apart else []
        start = time.monotonic()
        _generate([*command, options.copt_gen, "--mpi", "--budget", str(options.budget)], scratch)
        seconds = time.monotonic() - start
        with closing(sqlite3.connect(scratch / "copt.db")) as database:
            query = "SELECT count(*) FROM (SELECT DISTINCT unit, seconds FROM trials)"
            return database.execute(query).fetchone()[0], seconds


def _counts(text: str) -> list[int]:
    if not re.fullmatch(r"([1-9]\d*,)*[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list such as 1,2,4")
    return [int(word) for word in text.split(",")]


def _parse() -> argparse.Namespace:
    cores = len(os.sched_getaffinity(0))
    doubling = [count for count in (1, 2, 4, 8, 16, 32, 64) if count <= cores]
    parser = argparse.ArgumentParser(prog="bench/cluster", description=__doc__)
    add = parser.add_argument
    add(
        "--ranks", type=_counts, default=doubling, help="counts (default: doubling up to the cores)"
    )
    add("--apart", type=_counts, default=[], help="counts to run with a timing lock for each rank")
    add("--budget", type=float, default=15, help="seconds for each run (default: 15)")
    add("--launcher", type=shlex.split, default=LAUNCHER, metavar="COMMAND")
    add("--copt-gen", type=Path, default=ROOT / "build/bin/copt-gen", metavar="FILE")
    return parser.parse_args()


def _print_table(options: argparse.Namespace, warm: Path) -> None:
    print("| ranks | timing | trials | seconds | trials a second | over the first row |")
    print("|---:|---|---:|---:|---:|---:|")
    first = 0.0
    for ranks, apart in [(n, False) for n in options.ranks] + [(n, True) for n in options.apart]:
        trials, seconds = _measure(options, ranks, apart, warm)
        rate = trials / seconds
        first = first or rate
        timing = "side by side" if apart else "in turn"
        figures = f"{trials} | {seconds:.1f} | {rate:.1f} | {rate / first if first else 0:.1f}"
        print(f"| {ranks} | {timing} | {figures} |", flush=True)
    print(f"\n{len(SIZES)} products, one thread each, --budget {options.budget:g}, {cpu_name()}.")


def main() -> int:
    options = _parse()
    try:
        # First choices and their checks are the same work at any scale, and are left out.
        with tempfile.TemporaryDirectory() as warm:
            _generate([options.copt_gen, "--no-tune"], Path(warm))
            _print_table(options, Path(warm))
    except BenchError as error:
        print(f"bench/cluster: error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
