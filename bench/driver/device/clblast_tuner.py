"""A run of CLBlast's own tuner, bounded in time and kept in a file."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from bench.driver.problem import BenchError
from bench.driver.workshop import fingerprint

Parameters = dict[str, int]

TUNER, TUNER_SECONDS, TUNING_VERSION = "clblast_tuner_xgemm", 90, 1
# The tuner has a short list and then draws from a huge space. This share of the list leaves time
# for the draws.
ONE_IN = 12
TRIAL = re.compile(r"^\|[ \d]+\|[ \d]+\|([ \d]+)\|.*\| *([\d.]+) ms \|[^|]*\| *results match", re.M)


def parse_trials(output: str) -> list[Parameters]:
    """The right configurations in the tuner's output, fastest first."""
    plain = re.sub(r"\x1b\[\d+m", "", output)
    names = re.search(r"Parameters explored:(.*)", plain)
    trials = sorted(TRIAL.findall(plain), key=lambda trial: float(trial[1]))
    if not names or not trials:
        raise BenchError(f"{TUNER} found nothing: {plain[-400:]}")
    return [dict(zip(names[1].split(), map(int, row.split()), strict=True)) for row, _ in trials]


def tuned_trials(
    device: str, position: tuple[int, int], sizes: list[int], folder: Path
) -> list[Parameters]:
    """From an earlier run's file, else from the tuner; none if that is not installed."""
    path = folder / f"clblast-{fingerprint([device, str(sizes)])}.json"
    stored = json.loads(path.read_text()) if path.exists() else {}
    if stored.get("version") == TUNING_VERSION:
        return list(stored["trials"])
    if not shutil.which(TUNER):
        return []
    options = dict(zip(("m", "n", "k", "platform", "device"), (*sizes, *position), strict=True))
    command = ["timeout", str(TUNER_SECONDS), "stdbuf", "-oL", TUNER, "-fraction", str(ONE_IN)]
    command += [word for name, value in options.items() for word in (f"-{name}", str(value))]
    folder.mkdir(parents=True, exist_ok=True)
    # Khronos's loader cuts its list of drivers short in our own environment, but not in this copy.
    ran = subprocess.run(command, stdout=subprocess.PIPE, text=True, cwd=folder, env=os.environ)
    trials = parse_trials(ran.stdout)
    path.write_text(json.dumps({"version": TUNING_VERSION, "trials": trials}))
    return trials
