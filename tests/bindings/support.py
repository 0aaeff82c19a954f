"""A temporary folder for a test module, and copt-gen to run in it."""

import os
import platform
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
# One variant a kernel: these tests are about what lies around the kernels.
PORTABLE = "x86-64" if platform.machine() == "x86_64" else "aarch64"


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed")


def numpy():
    try:
        import numpy
    except ImportError:
        raise unittest.SkipTest("NumPy is not installed") from None
    return numpy


class Workspace:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="copt test "))
        unittest.addModuleCleanup(shutil.rmtree, self.folder)

    def run(self, *command, status=0, given=None, **environment):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env=os.environ | {"COPT_CACHE_DIR": str(self.folder / "cache")} | environment,
            input=given,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, (
            f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done.stdout + done.stderr

    def copt(self, *arguments, **options):
        command = [os.environ["COPT_GEN"], "--no-tune", "--target", PORTABLE, "-o", "."]
        return self.run(*command, *arguments, **options)

    def spec(self, name, sizes, inputs, outputs, *statements):
        """Arrays are dictionaries of declarations. Gives the file's name."""
        lines = [f"name: {name}", f"sizes: {{{sizes}}}"]
        for key, arrays in (("inputs", inputs), ("outputs", outputs)):
            lines += [f"{key}:", *(f"  {array}: {what}" for array, what in arrays.items())]
        lines += ["compute: |", *(f"  {statement}" for statement in statements)]
        path = self.folder / f"{name}-{len(list(self.folder.glob('*.yaml')))}.yaml"
        path.write_text("\n".join(lines) + "\n")
        return path.name
