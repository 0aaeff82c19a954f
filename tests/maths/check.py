#!/usr/bin/env python3
"""Measures the error of the vector maths in templates/lib/maths against the C library."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
CLANG = "clang-19"
SKIPPED = 77
MAX_THREADS = 256
KERNEL_FLAGS = ["-O2", "-ffreestanding", "-ffp-contract=on", "-fwrapv", "-fno-math-errno"]
WARNINGS = ["-Wall", "-Werror", "-Wno-psabi", "-Wno-unused-function"]
CHECKER = [*sorted(HERE.glob("*.c")), ROOT / "base/random.c"]


class Target:
    """A processor to compile for."""

    def __init__(self, name: str) -> None:
        if name == "native":
            self.architecture = platform.machine()
        else:
            self.architecture = "aarch64" if name == "neon" else "x86_64"
        self.foreign = self.architecture != platform.machine()
        self.flags = [f"--target={self.architecture}-linux-gnu"]
        if self.architecture == "x86_64":
            self.flags.append(f"-march={name}")

    def features(self) -> str:
        """LLVM's names for its features, with commas between."""
        code = output([CLANG, *self.flags, "-S", "-emit-llvm", "-o-", "-xc", "-"], "void f(){}")
        return ",".join(re.findall(r'[",]\+([\w.-]+)', code))

    def launcher(self) -> list[str] | None:
        """The words before a program that run it here, or None if nothing can."""
        if not self.foreign:
            return []
        emulator = shutil.which(f"qemu-{self.architecture}")
        has_library = Path(f"/usr/{self.architecture}-linux-gnu/lib/libm.a").exists()
        return [emulator] if emulator and has_library else None


def output(command: list[str | Path], text: str = "") -> str:
    """What a command prints, given `text` to read."""
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


def compile_subjects(target: Target, function: str | None, folder: Path) -> Path:
    """An object with the loops to be checked, which like a kernel needs no library."""
    emit: list[str | Path] = ["lua5.4", HERE / "emit.lua", ROOT / "templates"]
    source = output([*emit, target.architecture, target.features(), *filter(None, [function])])
    built = folder / "subjects.o"
    flags = [*target.flags, *KERNEL_FLAGS, *WARNINGS, f"-I{HERE}"]
    output([CLANG, *flags, "-c", "-o", built, "-xc", "-"], source)
    if needed := output(["llvm-nm-19", "--undefined-only", "--just-symbol-name", built]).split():
        sys.exit(f"FAIL the generated code calls {', '.join(needed)}")
    return built


def link_checker(target: Target, subjects: Path) -> Path:
    """The program that checks those loops."""
    program = subjects.with_name("checker")
    flags = ["-O2", "-ffp-contract=off", "-fuse-ld=lld-19", *WARNINGS, f"-I{ROOT}"]
    flags += [*target.flags, "-static"] if target.foreign else Target("native").flags
    output([CLANG, *flags, *CHECKER, subjects, "-o", program, "-lm", "-lpthread"])
    return program


def parse_options() -> argparse.Namespace:
    """The command line, checked."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--target", default="native", help="native, neon, or an x86-64 level or CPU name")
    add("--function", help="only this one")
    add("--samples", type=int, default=100_000, help="random cases for each function and type")
    add("--exhaustive", action="store_true", help="every f32 value of the one-argument functions")
    add("--parts", type=int, default=1, help="cut the exhaustive check into so many slices")
    add("--part", type=int, default=1, help="the slice to run, from 1")
    add("--threads", type=int, default=min(len(os.sched_getaffinity(0)), MAX_THREADS))
    add("--compile-only", action="store_true", help="for a target that cannot run here")
    options = parser.parse_args()
    if not 1 <= options.part <= options.parts <= 2**22:
        parser.error("--part must be from 1 to --parts, and that at most 4194304")
    if not 1 <= options.threads <= MAX_THREADS:
        parser.error(f"--threads must be from 1 to {MAX_THREADS}")
    return options


def check(options: argparse.Namespace, folder: Path) -> int:
    """Builds and runs the checker, and gives the exit status."""
    target = Target(options.target)
    subjects = compile_subjects(target, options.function, folder)
    if options.compile_only:
        return 0
    launcher = target.launcher()
    if launcher is None:
        print(f"compiled, but running needs qemu-user and a C library for {target.architecture}")
        return SKIPPED
    slicing = [options.part - 1, options.parts, options.threads]
    numbers = slicing if options.exhaustive else [options.samples]
    command = [*launcher, str(link_checker(target, subjects)), *map(str, numbers)]
    status = subprocess.run(command, check=False).returncode
    if status < 0:
        print(f"FAIL signal {-status}: can this processor run {options.target}?", file=sys.stderr)
    return int(status != 0)


def main() -> int:
    """Gives 0 if every function is within its bound."""
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as folder:
            return check(options, Path(folder))
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"check.py: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
