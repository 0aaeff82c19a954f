"""How often `copt-perf compare` raises a false alarm, and how often it catches a slow-down."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.driver.problem import ROOT, BenchError
from bench.driver.workshop import Word, cpu_name, run

STATUS_SLOWER = 5


@dataclass(frozen=True)
class Workload:
    arrays: str
    formula: str
    threads: int


def _product(size: int, threads: int) -> Workload:
    square = f"f32[{size}, {size}]"
    arrays = f"inputs:\n  A: {square}\n  B: {square}\noutputs:\n  C: {square}"
    return Workload(arrays, "C[m, n] = sum(A[m, k] * B[k, n] for k)", threads)


VECTORS = "inputs:\n  x: f32[1000000]\n  y: f32[1000000]\noutputs:\n  z: f32[1000000]"
WORKLOADS = {
    "product": _product(128, 1),
    "threads": _product(256, 2),
    "stream": Workload(VECTORS, "z[i] = x[i] + y[i]", 1),
}

# The true slow-down is known exactly: each call waits out a share of its own time.
DELAY = """
#include <time.h>
int undelayed(void *, void *, void *);
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}
int subject(void *a, void *b, void *c) {
    double start = now();
    int status = undelayed(a, b, c);
    for (double end = start + (now() - start) * (1 + PERCENT / 100.0); now() < end;) {}
    return status;
}
"""


def _make_libraries(options: argparse.Namespace, workload: Workload, scratch: Path) -> None:
    spec = scratch / "subject.yaml"
    spec.write_text(f"name: subject\n{workload.arrays}\ncompute: {workload.formula}\n")
    flags: list[Word] = ["--no-tune", "--threads", str(workload.threads), "-o", scratch / "same"]
    run([options.copt_gen, spec, *flags], {"COPT_CACHE_DIR": str(scratch)})
    archive = shutil.copytree(scratch / "same", scratch / "slower") / "libsubject.a"
    source, delay = scratch / "delay.c", scratch / "delay.o"
    source.write_text(DELAY)
    run(["cc", "-O2", "-fPIC", f"-DPERCENT={options.slow_down}", "-c", source, "-o", delay])
    run(["objcopy", "--redefine-sym", "subject=undelayed", archive])
    run(["ar", "rs", archive, delay])


def _compare(options: argparse.Namespace, baseline: Path, library: Path) -> tuple[bool, float]:
    """Whether copt-perf failed the library, and the change that it measured, in percent."""
    command = [options.copt_perf, "compare", baseline, library, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, STATUS_SLOWER):
        raise BenchError(f"copt-perf failed: {done.stderr}")
    return done.returncode != 0, 100 * (json.loads(done.stdout)["results"][0]["ratio"] - 1)


def _cells(outcomes: list[tuple[bool, float]]) -> str:
    changes = [change for _, change in outcomes]
    spread = f"{median(changes):+.1f}% ({min(changes):+.1f} to {max(changes):+.1f})"
    return f"{sum(alarm for alarm, _ in outcomes)} of {len(outcomes)} | {spread}"


def _print_row(options: argparse.Namespace, name: str) -> None:
    same, slower = [], []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        _make_libraries(options, WORKLOADS[name], scratch)
        for _ in range(options.runs):
            same.append(_compare(options, scratch / "same", scratch / "same"))
            slower.append(_compare(options, scratch / "same", scratch / "slower"))
    print(f"| {name} | {WORKLOADS[name].threads} | {_cells(same)} | {_cells(slower)} |", flush=True)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/alarms", description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=list(WORKLOADS), help="a workload (default: all)")
    add("--runs", type=int, default=20, help="comparisons of each kind (default: 20)")
    add("--slow-down", type=float, default=10, metavar="PERCENT", help="(default: 10)")
    add("--copt-gen", type=Path, default=ROOT / "build/bin/copt-gen", metavar="FILE")
    add("--copt-perf", type=Path, default=ROOT / "build/bin/copt-perf", metavar="FILE")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    return options


def main() -> int:
    options = _parse()
    print("| workload | threads | false alarms | change against itself | caught | change |")
    print("|---|---:|---:|---:|---:|---:|")
    try:
        for name in options.only or WORKLOADS:
            _print_row(options, name)
    except (BenchError, OSError) as error:
        print(f"bench/alarms: error: {error}", file=sys.stderr)
        return 1
    print(f"\nA slow-down of {options.slow_down:g}%, copt-perf's defaults, {cpu_name()}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
