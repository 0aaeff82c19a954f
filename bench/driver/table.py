"""Results as Markdown. Every ratio is the other's time over copt's, so above 1 copt is ahead."""

from statistics import geometric_mean

from bench.driver.problem import COPT
from bench.driver.results import Result
from bench.driver.section import Row, Section, Setting

Measured = list[tuple[Row, Result]]


def _figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _speed(row: Row, seconds: float | None) -> str:
    if seconds is None:
        return ""
    return _figure(row.operations / seconds / 1e9 if row.operations else seconds * 1e6)


def _ratio(result: Result, names: tuple[str, ...]) -> float | None:
    times = [result.seconds[name] for name in names if name in result.seconds]
    return min(times) / result.seconds[COPT] if times and COPT in result.seconds else None


def _markdown(header: list[str], rows: list[list[str]]) -> list[str]:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]

    def line(cells: list[str]) -> str:
        figures = map(str.rjust, cells[1:], widths[1:])
        return "| " + " | ".join([cells[0].ljust(widths[0]), *figures]) + " |"

    return [line(cells) for cells in (header, rule, *rows)]


def _race_table(section: Section, measured: Measured) -> list[str]:
    present = {name for _, result in measured for name in result.seconds}
    names = [name for name in (COPT, *section.peers, *section.yardsticks) if name in present]
    rivals = {"fastest peer": section.peers} | {name: (name,) for name in section.yardsticks}
    header = ["GFLOP/s" if measured[0][0].operations else "µs a call", *names]
    rows = [
        [row.name, *(_speed(row, result.seconds.get(name)) for name in names)]
        for row, result in measured
    ]
    rows += [[label] + [""] * len(names) for label in ("geometric mean", "minimum")]
    for label, group in rivals.items():
        ratios = [_ratio(result, group) for _, result in measured]
        known = [ratio for ratio in ratios if ratio]
        if known:
            header.append(f"over {label}")
            for cells, ratio in zip(
                rows, [*ratios, geometric_mean(known), min(known)], strict=True
            ):
                cells.append(f"{ratio:.2f}" if ratio else "")
    return _markdown(header, rows if len(measured) > 1 else rows[:1])


def _figure_table(measured: Measured) -> list[str]:
    figures = [item for _, result in measured for item in result.figures.items()]
    return _markdown(["measure", "value"], [[name, _figure(value)] for name, value in figures])


def format_table(section: Section, setting: Setting, measured: Measured) -> str:
    threads = "1 thread" if setting.threads == 1 else f"{setting.threads} threads"
    lines = [f"### {section.title}: {setting.type}, {threads}", ""]
    lines += _figure_table(measured) if measured[0][1].figures else _race_table(section, measured)
    lines += ["", "; ".join(sorted({result.conditions for _, result in measured})) + "."]
    lines += [f"- {row.name}: {note}" for row, result in measured for note in result.notes]
    return "\n".join(lines) + "\n"
