"""Runs of copt-gen that the report's tests share."""

import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
COPT_GEN = os.environ.get("COPT_GEN", SOURCE / "build/bin/copt-gen")
SCRATCH = tempfile.TemporaryDirectory(prefix="copt report ")
FOLDER = Path(SCRATCH.name)
MARKUP = "<img src=x onerror='document.title=1'>&amp;\"{{name}}"

SPECS = {
    "layer.yaml": f"""name: layer  # é </pre>{MARKUP}
sizes: {{M: any}}
inputs: {{X: "f32[M, 24]", W: "f32[24, 32]"}}
outputs:
  Y: f32[M, 32]
compute: |
  h[m, n] = sum(X[m, k] * W[k, n] for k)
  Y[m, n] = log(1 + h[m, n] * h[m, n])
tune:
  shapes:
    - M: 2
""",
    "<i>flip.yaml": """name: flip\r
sizes: {N: any}\r
inputs:\r
  X: f64[N, 40] colmajor\r
outputs:\r
  Y: f64[N, 40]\r
compute: Y[i, j] = X[i, j]\r
""",
    "total.yaml": """name: total
inputs:
  x: f32[50000]
  z: c64[3, 40]
outputs:
  s: f32
  w: c64[3, 40]
compute: |
  s = sum(x[i] for i)
  w[b, j] = z[b, j] * z[b, j]
""",
    "twice.yaml": """name: twice
sizes: {N: any}
inputs:
  x: f32[N]
outputs:
  y: f32[N]
compute: y[i] = 2 * x[i]
tune: {shapes: [{N: 100000..200000}]}
""",
}

# The built-in map at its first guess, with a parameter of no effect: a search that soon ends.
NARROWED = """
local space = map.space
map.space = function(group, target, machine)
    local whole, parameters = space(group, target, machine), {}
    for i, p in ipairs(whole.parameters) do
        parameters[i] = { name = p.name, values = { whole.guesses[1][p.name] or p.values[1] } }
    end
    parameters[#parameters + 1] = { name = "idle", values = { 1, 2, 3, 4, 5, 6, 7, 8, 9 } }
    return { parameters = parameters, guesses = { {} } }
end
return map
"""
DECLINING = f"""return {{ accepts = function() return false, [[{MARKUP}]] end,
    space = function() end, emit = function() end }}"""


def copt_gen(*arguments):
    environment = os.environ | {
        "COPT_CACHE_DIR": f"{FOLDER}/cache",
        "COPT_TIMING_LOCK": f"{FOLDER}/timing.lock",
    }
    command = [COPT_GEN, *arguments]
    return subprocess.run(
        command, cwd=FOLDER, env=environment, capture_output=True, text=True, check=False
    )


class Run:
    def __init__(self, name, *arguments):
        for path, content in SPECS.items():
            (FOLDER / path).write_bytes(content.encode())
        done = copt_gen(*arguments, "--name", name, "-o", name)
        assert done.returncode == 0, done.stderr
        self.page = FOLDER / name / f"{name}.report.html"
        self.data = FOLDER / name / f"{name}.report.json"
        self.facts = json.loads(self.data.read_text())
        self.variants = [v for k in self.facts["kernels"] for v in k["variants"]]

    def variant(self, start):
        return next(v for v in self.variants if v["name"].startswith(start))


def template_folder(name, keeps_map):
    folder = FOLDER / name
    folder.mkdir(exist_ok=True)
    for path in (SOURCE / "templates/cpu").glob("*.lua"):
        if path.stem == "map" and keeps_map:
            wrapped = f"local map = (function()\n{path.read_text()}\nend)()\n{NARROWED}"
            (folder / path.name).write_text(wrapped)
        elif path.stem != "plain":
            (folder / path.name).write_text(DECLINING)
    return folder


@functools.cache
def untimed():
    return Run("untimed", "layer.yaml", "<i>flip.yaml", "--no-tune", "--threads=1")


@functools.cache
def total():
    return Run("total", "total.yaml", "--no-tune", "--threads=1")


@functools.cache
def plain():
    folder = template_folder("declining", keeps_map=False)
    return Run("plain", "twice.yaml", "--no-tune", "--templates", folder)


def tune(name, *arguments):
    folder = template_folder("narrowed", keeps_map=True)
    options = ["--templates", folder, "--threads=2", "--budget=900", "--lock=tuned.lock"]
    return Run(name, "twice.yaml", *options, *arguments)


@functools.cache
def explored():
    return tune("explored", "--explore")
