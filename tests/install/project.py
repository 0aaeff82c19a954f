"""A user's project in a scratch folder, beside an installed copt. Every path has a space in it."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("COPT_BUILD_DIR", SOURCE / "build"))
SCRATCH = tempfile.TemporaryDirectory(prefix="copt install ")
ANSWER = "lengths 5 and 13"


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return unittest.skipIf(missing, f"needs {', '.join(missing)}")


@functools.cache
def prefix():
    folder = Path(SCRATCH.name) / "copt prefix"
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", folder], check=True, capture_output=True
    )
    return folder


class ProjectTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp(dir=SCRATCH.name))
        self.source = self.root / "my app"
        self.out = self.root / "my build"
        self.source.mkdir()
        self.copt_gen = prefix() / "bin/copt-gen"
        self.environment = os.environ | {
            "COPT_CACHE_DIR": f"{SCRATCH.name}/cache",
            "COPT_TIMING_LOCK": f"{self.root}/timing.lock",
            "CMAKE_PREFIX_PATH": str(prefix()),
            "PKG_CONFIG_PATH": str(prefix() / "lib/pkgconfig"),
            "LC_ALL": "C",
        }

    def start(self, *command):
        return subprocess.Popen(
            command,
            cwd=self.source,
            env=self.environment,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def call(self, *command, fails=False):
        with self.start(*command) as process:
            output = process.communicate()[0]
        self.assertEqual(process.returncode != 0, fails, f"{command}\n{output}")
        return output

    def copy_example(self, name):
        shutil.copytree(
            SOURCE / "examples" / name,
            self.source,
            dirs_exist_ok=True,
            ignore=shutil.ignore_patterns("*.lock", "out"),
        )

    def keep_general_kernel(self, spec, size):
        """Drops a spec's other variants, which take long to build."""
        text = (self.source / spec).read_text()
        self.write(spec, re.sub(r"(    - \{.*\n)+", f"    - {{{size}: any}}\n", text))

    def write(self, name, text):
        """Dates are coarse, so this waits until the file is sure to be the newest."""
        time.sleep(0.02)
        path = self.source / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)

    def append(self, name, text):
        self.write(name, (self.source / name).read_text() + text)

    def assert_regenerates_once(self, build):
        self.assertIn("wrote ", build())
        self.assertNotIn("wrote ", build())
