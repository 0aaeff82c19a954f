"""The command line that the benchmarks share."""

import argparse
import datetime
import fnmatch
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.driver import results
from bench.driver.problem import ROOT, BenchError
from bench.driver.section import Row, Section, Setting
from bench.driver.table import format_table
from bench.driver.workshop import Workshop, cpu_name

FAST = {"threads": [1], "budget": 3.0, "seconds": 0.4}


def _words(text: str) -> list[str]:
    return text.lower().split(",")


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def _thread_counts(text: str) -> list[int]:
    counts = sorted({_cores() if word == "all" else int(word) for word in _words(text)})
    if counts[0] < 1:
        raise argparse.ArgumentTypeError("a count of threads is at least 1")
    return counts


def _library(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"'{text}' is not PEER=FILE with a file that exists")
    return name.lower(), Path(path).absolute()


def _parser(name: str, sections: list[Section], threads: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"bench/{name}", description="Times copt beside its peers: see docs/benchmarks.md."
    )
    add = parser.add_argument_group("which rows (lists take commas)").add_argument
    add("--sections", type=_words, help=", ".join(section.name for section in sections))
    add("--shapes", "--kernels", type=_words, help="names or patterns, such as '*x1x*'")
    types = sorted({name for section in sections for name in section.types})
    add("--types", type=_words, default=types, help=", ".join(types))
    add("--threads", type=_thread_counts, default=threads, help=f"counts, or all ({threads})")
    add("--peers", type=_words, help="only these peers and yardsticks")
    add("--resume", action="store_true", help="skip the rows that the results already hold")

    add = parser.add_argument_group("how").add_argument
    add("--budget", type=float, help="seconds of tuning a row (default: copt-gen's)")
    add("--no-tune", action="store_true", help="measure copt's first guess")
    add("--seconds", type=float, default=1.5, help="of timing a row (default: 1.5)")
    add("--fast", action="store_true", help="default to the first section and type, 1 thread, 3 s")
    add("--templates", type=Path, metavar="DIR", help="passed to copt-gen")
    add("--prefix", type=shlex.split, metavar="COMMAND", help="runs each row's tuning and timing")
    add("--copt-gen", type=Path, metavar="FILE", help="use this one; install and build nothing")
    add("--library", type=_library, action="append", default=[], metavar="PEER=FILE")
    add("--work", type=Path, default=ROOT / "build/bench-work", metavar="DIR")
    add("--results", type=Path, metavar="FILE", help=f"default: {name}.json in the work folder")
    add("--row", help=argparse.SUPPRESS)  # how the command calls itself under --prefix

    add = parser.add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="only name the rows")
    add("--prepare", action="store_true", help="only install and compile the peers")
    add("--table", action="store_true", help="only print the results so far")
    return parser


def _parse(name: str, sections: list[Section], threads: str) -> argparse.Namespace:
    parser = _parser(name, sections, threads)
    if parser.parse_args().fast:
        parser.set_defaults(sections=[sections[0].name], types=sections[0].types[:1], **FAST)
    options = parser.parse_args()
    peers = {peer.lower() for section in sections for peer in section.peers + section.yardsticks}
    for kind, given, known in (
        ("section", options.sections, {section.name for section in sections}),
        ("peer", (options.peers or []) + list(dict(options.library)), peers),
    ):
        for unknown in set(given or []) - known:
            parser.error(f"no {kind} is named '{unknown}': choose from {', '.join(sorted(known))}")
    if not list(_selected(sections, options)):
        parser.error("no row matches; --list names them")
    options.results = options.results or options.work / f"{name}.json"
    return options


def _selected(
    sections: list[Section], options: argparse.Namespace
) -> Iterator[tuple[Section, Setting, list[Row]]]:
    for section in sections:
        rows = [
            row
            for row in section.rows
            if any(fnmatch.fnmatch(row.name, pattern) for pattern in options.shapes or ["*"])
        ]
        if rows and section.name in (options.sections or [section.name]):
            for value_type in section.types:
                for threads in options.threads if value_type in options.types else []:
                    yield section, Setting(value_type, threads), rows


def _workshop(options: argparse.Namespace) -> Workshop:
    copt_options = ["--no-tune"] if options.no_tune else []
    if options.budget is not None and not options.no_tune:
        copt_options += ["--budget", f"{options.budget:g}"]
    if options.templates:
        copt_options += ["--templates", str(options.templates)]
    return Workshop(
        folder=options.work.absolute(),
        copt_gen=(options.copt_gen or ROOT / "build/bin/copt-gen").absolute(),
        copt_options=copt_options,
        seconds=options.seconds,
        peers=options.peers,
        libraries=dict(options.library),
    )


def set_up(*programs: str) -> None:
    for script, *arguments in (["setup", "bench"], ["build", "copt-gen", *programs]):
        if subprocess.call([str(ROOT / "scripts" / script), *arguments], stdout=sys.stderr) != 0:
            raise BenchError(f"scripts/{script} failed")


def _measure(name: str, key: str, row: Row, setting: Setting, options: argparse.Namespace) -> bool:
    workshop = _workshop(options)
    if options.prefix and not options.row:
        if not options.prepare:
            row.prepare(workshop, setting)  # so that the prefix does not cover compiling
        again = [str(ROOT / "bench" / name), *sys.argv[1:], "--row", key]
        return subprocess.call([*options.prefix, *again]) == 0
    measurement = row.prepare(workshop, setting)
    if options.prepare:
        return True
    result = measurement()
    tuning = shlex.join(workshop.copt_options) or "with the default budget"
    machine = ", ".join(filter(None, [result.conditions, cpu_name()]))
    result.conditions = f"{machine}, copt-gen {tuning}"
    result.date = datetime.date.today().isoformat()
    results.add(options.results, key, result)
    times = sorted(result.seconds.items(), key=lambda item: item[1])
    shown = [f"{peer} {seconds * 1e6:.5g} µs" for peer, seconds in times]
    print(f"{key}: {', '.join(shown) or 'done'}", file=sys.stderr)
    return True


def _measure_all(name: str, sections: list[Section], options: argparse.Namespace) -> set[str]:
    """Gives the keys of the rows that failed."""
    stored = results.load(options.results)
    failed = set()
    for section, setting, rows in _selected(sections, options):
        for row in rows:
            key = section.key(row, setting)
            if (options.resume and key in stored) or options.row not in (None, key):
                continue
            try:
                if not _measure(name, key, row, setting, options):
                    failed.add(key)
            except BenchError as error:
                print(f"{key}: error: {error}", file=sys.stderr)
                failed.add(key)
    return failed


def _print_tables(sections: list[Section], options: argparse.Namespace, failed: set[str]) -> None:
    stored = results.load(options.results)
    for section, setting, rows in _selected(sections, options):
        keyed = [(section.key(row, setting), row) for row in rows]
        measured = [(row, stored[key]) for key, row in keyed if key in stored.keys() - failed]
        if measured:
            print(format_table(section, setting, measured))
        if 0 < len(measured) < len(rows):
            print(f"Only {len(measured)} of these {len(rows)} rows have been measured.\n")


def main(name: str, sections: list[Section], threads: str = "1,all") -> int:
    options = _parse(name, sections, threads)
    if options.list:
        for section, setting, rows in _selected(sections, options):
            print("\n".join(section.key(row, setting) for row in rows))
        return 0
    try:
        if not (options.table or options.copt_gen or options.row):
            set_up("bench-peak")
        failed = set() if options.table else _measure_all(name, sections, options)
        if not (options.prepare or options.row):
            _print_tables(sections, options, failed)
    except (BenchError, OSError) as error:
        print(f"bench/{name}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    if failed and not options.row:
        print(f"bench/{name}: failed: {', '.join(sorted(failed))}", file=sys.stderr)
    return 1 if failed else 0
