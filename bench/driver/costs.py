"""What copt costs its user: the dispatch of a call, and copt-gen's time and memory."""

import json
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bench.driver.problem import COPT, ROOT
from bench.driver.product import Product
from bench.driver.results import Result
from bench.driver.section import Measurement, Row, Setting
from bench.driver.workshop import (
    PEER_SOURCES,
    Word,
    Workshop,
    array_arguments,
    peers_python,
    run,
)

GENERAL_CALL = f"product(sizes[0], sizes[1], sizes[2], {array_arguments(3)})"
SAMPLE_SECONDS = 0.1


def _dispatch(workshop: Workshop, setting: Setting) -> Measurement:
    """A whole call that does one multiplication, at the last of four listed shapes."""
    product = Product(1, 1, 1)
    shapes = "".join(f"    - {{M: {size}, N: {size}, K: {size}}}\n" for size in (64, 16, 4, 1))
    spec = product.spec(setting.type, general=True) + "tune:\n  shapes:\n" + shapes
    untuned = replace(workshop, copt_options=["--no-tune"])

    def measure() -> Result:
        folder = untuned.generate("dispatch", spec, setting.threads)
        contestant = workshop.generated_contestant(folder, GENERAL_CALL, setting.threads)
        counted = replace(contestant, name="counted", environment={"COPT_PROFILE": "/dev/null"})
        counted = replace(counted, checked=False)
        seconds = workshop.race(product.problem(setting.type), [contestant, counted]).seconds
        figures = {
            "a whole 1x1x1 call, dispatch included (ns)": seconds[COPT] * 1e9,
            "the same with counters on (ns)": seconds["counted"] * 1e9,
        }
        return Result(figures=figures)

    return measure


def _python_call(workshop: Workshop, setting: Setting) -> Measurement:
    untuned = replace(workshop, copt_options=["--no-tune"])
    spec = Product(1, 1, 1).spec("f32", general=True)

    def measure() -> Result:
        folder = untuned.generate("python", spec, setting.threads, ["--python"])
        script = PEER_SOURCES / "python_calls.py"
        output = run([peers_python(), script], {"PYTHONPATH": str(folder)})
        return Result(figures=json.loads(output))

    return measure


def _descendant_bytes(process: Path) -> int:
    """Proportional set sizes, so that a page that processes share counts once."""
    total = 0
    with suppress(OSError):  # a process may end at any moment
        for children in process.glob("task/*/children"):
            for child in (Path("/proc", pid) for pid in children.read_text().split()):
                total += _descendant_bytes(child)
                with suppress(OSError, IndexError):
                    usage = (child / "smaps_rollup").read_text()
                    total += 1024 * int(usage.split("\nPss:")[1].split()[0])
    return total


def _wall_seconds(command: list[Word], cache: Path) -> float:
    start = time.monotonic()
    run(command, {"COPT_CACHE_DIR": str(cache)})
    return time.monotonic() - start


def _seconds_and_peak_bytes(command: list[Word], cache: Path) -> tuple[float, int]:
    samples = [0]
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(SAMPLE_SECONDS):
            samples.append(_descendant_bytes(Path("/proc/self")))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds = _wall_seconds(command, cache)
    finally:
        finished.set()
        watcher.join()
    return seconds, max(samples)


def _generation(workshop: Workshop, setting: Setting) -> Measurement:
    def measure() -> Result:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            command: list[Word] = [workshop.copt_gen, ROOT / "specs/matmul.yaml"]
            command += ["--threads", str(setting.threads)]
            untuned = _wall_seconds([*command, "-o", scratch / "a", "--no-tune"], scratch / "cold")
            command += ["-o", scratch / "b", *workshop.copt_options]
            first, peak = _seconds_and_peak_bytes(command, scratch / "cache")
            second = _wall_seconds(command, scratch / "cache")
        figures = {
            "copt-gen specs/matmul.yaml --no-tune, empty cache (s)": untuned,
            "copt-gen specs/matmul.yaml, empty cache (s)": first,
            "the same command again (s)": second,
            "peak memory with workers, compilers and arrays (MB)": peak / 1e6,
        }
        return Result(figures=figures)

    return measure


ROWS = [Row("dispatch", _dispatch), Row("python", _python_call), Row("generation", _generation)]
