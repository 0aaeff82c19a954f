"""How copt-gen's time grows with a spec: at a usual size, and at ten times that."""

import resource
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.driver.results import Result
from bench.driver.section import Measurement, Row, Setting
from bench.driver.workshop import Word, Workshop, run


def _spec(statements: list[str], outputs: int = 1, shapes: int = 1) -> str:
    lines = ["name: grown", "sizes: {N: any}", "inputs:", "  x: f32[N] clamp", "outputs:"]
    lines += [f"  y{k}: f32[N]" for k in range(outputs)]
    lines += ["compute: |", *(f"  {statement}" for statement in statements)]
    lines += ["tune:", "  shapes:", *(f"    - {{N: {1000 + k}}}" for k in range(shapes))]
    return "\n".join(lines) + "\n"


def _steps(count: int, step: str) -> str:
    """In `step`, T stands for the result of the step before."""
    steps = [f"t{k + 1}[i] = {step.replace('T', f't{k}')}" for k in range(count)]
    return _spec(["t0[i] = x[i]", *steps, f"y0[i] = t{count}[i]"])


# What grows, its usual count, and the spec for a count.
KINDS: list[tuple[str, int, Callable[[int], str]]] = [
    ("statements", 20, lambda n: _steps(n, "T[i] * 0.5 + x[i]")),
    ("reductions", 3, lambda n: _steps(n, "T[i] - 0.5 * mean(T[j] for j)")),
    ("terms", 10, lambda n: _spec(["y0[i] = " + " + ".join(f"x[i + {k}]" for k in range(n))])),
    ("outputs", 5, lambda n: _spec([f"y{k}[i] = x[i] + {k}" for k in range(n)], outputs=n)),
    ("shapes", 3, lambda n: _spec(["y0[i] = 2 * x[i]"], shapes=n)),
]


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _cpu_seconds(workshop: Workshop, setting: Setting, spec: str) -> float:
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "spec.yaml")
        path.write_text(spec)
        command: list[Word] = [workshop.copt_gen, path, "--no-tune", "-o", name]
        before = _children_seconds()
        run([*command, "--threads", str(setting.threads)], {"COPT_CACHE_DIR": name})
        return _children_seconds() - before


def _growth(workshop: Workshop, setting: Setting) -> Measurement:
    def measure() -> Result:
        figures = {}
        for kind, usual, spec in KINDS:
            small, large = (_cpu_seconds(workshop, setting, spec(n)) for n in (usual, 10 * usual))
            figures[f"--no-tune, {usual} {kind} (CPU s)"] = small
            figures[f"--no-tune, {10 * usual} {kind} (CPU s)"] = large
        return Result(figures=figures)

    return measure


ROWS = [Row("growth", _growth)]
