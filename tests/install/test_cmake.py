"""copt_add_library, as a user's project meets it."""

import importlib.util
import os
import platform
import struct
import sys
import unittest

from tests.install.project import ANSWER, SOURCE, ProjectTest, needs

APP = "add_executable(app main.c)\ntarget_link_libraries(app PRIVATE kernels)\n"
DECLINING = "return {accepts = function() return false, 'no' end, space = type, emit = type}\n"

FORTRAN = """
program app
  use kernels_kernels
  real :: x(100, 64) = 0, length(64)
  x(1:2, 1) = [3, 4]
  if (norms(x, length) == 0) print '(a, i0)', 'length ', nint(length(1))
end program
"""
PYTHON = "import kernels, numpy; print(kernels.norms(numpy.ones((64, 100), 'f4'))[0])"


def npy_of_floats(rows, columns, value):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {columns}), }}"
    values = [value + i % 7 for i in range(rows * columns)]
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", 118) + f"{header:117}\n".encode()
    return start + struct.pack(f"<{len(values)}f", *values)


@needs("ninja", "make")
class CMakeTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.copy_example("cmake")

    def write_project(self, body, language="C"):
        start = f"cmake_minimum_required(VERSION 3.20)\nproject(app {language})\n"
        self.write("CMakeLists.txt", f"{start}find_package(copt 0.1 REQUIRED)\n{body}\n")

    def configure(self, *options, generator="Ninja", fails=False):
        output = self.call("cmake", "-G", generator, "-B", self.out, *options, fails=fails)
        self.assertNotIn("CMake Warning", output)
        return " ".join(output.split())

    def build(self, *options, fails=False):
        return self.call("cmake", "--build", self.out, "-j", "4", *options, fails=fails)

    def check_regeneration(self, generator):
        library = 'copt_add_library(kernels SPECS norms.yaml LOCK "the locks/k.lock" TEMPLATES mine'
        self.write_project(f"{library} NO_TUNE)\n{APP}")
        self.append("norms.yaml", "tune: {data: {X: some rows.npy}}\n")
        self.write("mine/first.lua", 'require("parts.shared")\n' + DECLINING)
        self.write("mine/parts/shared.lua", "return {}\n")
        data, lock = self.source / "some rows.npy", self.source / "the locks/k.lock"
        data.write_bytes(npy_of_floats(64, 100, 1))
        self.configure(generator=generator)
        self.assert_regenerates_once(self.build)
        self.assertIn(ANSWER, self.call(self.out / "app"))

        self.append("main.c", "\n")
        self.append("CMakeLists.txt", "\n")
        self.write("mine/notes.txt", "no template\n")
        self.assertNotIn("wrote ", self.build())

        changes = {
            "spec": lambda: self.append("norms.yaml", "# the same library\n"),
            "data": lambda: data.write_bytes(npy_of_floats(64, 100, 2)),
            "lock": lambda: self.append(lock, "# a comment\n"),
            "no lock": lock.unlink,
            "module": lambda: self.append("mine/parts/shared.lua", "-- a comment\n"),
            "old template moved in": lambda: self.add_old_file("mine/second.lua", DECLINING),
            "template removed": (self.source / "mine/first.lua").unlink,
            "option": lambda: self.write_project(f"{library} NO_TUNE THREADS 1)\n{APP}"),
        }
        for name, change in changes.items():
            with self.subTest(name):
                change()
                self.assert_regenerates_once(self.build)

        self.build("--target", "clean")
        self.assertTrue(lock.exists())
        self.assertFalse((self.out / "kernels.copt/libkernels.a").exists())

    def add_old_file(self, name, text):
        self.write(name, text)
        os.utime(self.source / name, (1e9, 1e9))

    def test_ninja_regenerates_for_each_change_and_only_then(self):
        self.check_regeneration("Ninja")

    def test_make_regenerates_for_each_change_and_only_then(self):
        self.check_regeneration("Unix Makefiles")

    def test_ninja_does_not_trust_what_a_killed_run_left(self):
        """It is killed with the header new and the archive old, and the change is then undone."""
        killer = self.root.parent.parent / f"killer-{os.getpid()}.so"  # LD_PRELOAD splits at spaces
        self.addCleanup(killer.unlink)
        self.call("cc", "-shared", "-fPIC", "-o", killer, "-xc", SOURCE / "tests/cli/killer.c.in")
        library = "copt_add_library(kernels SPECS norms.yaml NO_TUNE SET N=100 M={})"
        header = self.out / "kernels.copt/kernels.h"
        self.write_project(library.format(64))
        self.configure()
        self.build()
        first, usual = header.read_text(), self.environment
        self.write_project(library.format("any"))
        self.configure()
        for place in range(6, 12):
            if header.read_text() == first:
                killing = {"LD_PRELOAD": str(killer), "KILL_WITH": "9", "KILL_AT": str(place)}
                self.environment = usual | killing
                self.build(fails=True)
        self.environment = usual
        self.assertNotEqual(header.read_text(), first)
        self.write_project(library.format(64))
        self.assert_regenerates_once(self.build)
        self.assertEqual(header.read_text(), first)

    def test_the_example_links_the_very_archive_that_was_generated(self):
        self.configure("-DCOPT_NO_TUNE=ON", generator="Ninja Multi-Config")
        self.build("--config", "Release")
        self.assertIn(ANSWER, self.call(self.out / "Release/app"))
        self.call("cmp", self.out / "Release/libkernels.a", self.out / "kernels.copt/libkernels.a")

    @needs("c++")
    def test_a_shared_library_is_installed_and_exported_from_a_cxx_project(self):
        (self.source / "main.c").rename(self.source / "main.cpp")
        self.write_project(
            "copt_add_library(my-norms NAME kernels SPECS norms.yaml SET M=64 N=100"
            " SHARED NO_TUNE)\n"
            "add_executable(app main.cpp)\ntarget_link_libraries(app PRIVATE my-norms)\n"
            "install(TARGETS my-norms EXPORT mine)\ninstall(EXPORT mine DESTINATION cmake)",
            language="CXX",
        )
        self.configure("-DCMAKE_INSTALL_LIBDIR=lib", "--install-prefix", self.root / "there")
        self.build("--target", "install")
        self.assertIn(ANSWER, self.call(self.out / "app"))
        self.assertTrue((self.root / "there/lib/libmy-norms.so").exists())
        self.assertTrue((self.root / "there/include/kernels.h").exists())

    @needs("aarch64-linux-gnu-gcc", "qemu-aarch64")
    @unittest.skipIf(platform.machine() == "aarch64", "needs another architecture than the target")
    def test_a_cross_build_generates_for_its_own_architecture(self):
        cross = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"]
        cross += ["-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc", "-DCMAKE_EXE_LINKER_FLAGS=-static"]
        self.assertIn("this is a cross build", self.configure(*cross, fails=True))
        self.write_project(f"copt_add_library(kernels SPECS norms.yaml NO_TUNE)\n{APP}")
        self.configure(*cross)
        self.build()
        self.assertIn(f"{ANSWER}, from aarch64", self.call("qemu-aarch64", self.out / "app"))

    @needs("gfortran")
    @unittest.skipUnless(importlib.util.find_spec("numpy"), "needs NumPy")
    def test_fortran_and_python_call_the_library(self):
        self.write("app.f90", FORTRAN)
        self.write_project(
            "copt_add_library(kernels SPECS norms.yaml FORTRAN PYTHON NO_TUNE)\n"
            "add_executable(app app.f90)\ntarget_link_libraries(app PRIVATE kernels_fortran)",
            language="Fortran",
        )
        self.configure()
        self.assert_regenerates_once(self.build)
        self.assertIn("length 5", self.call(self.out / "app"))
        self.environment["PYTHONPATH"] = str(self.out / "kernels.copt")
        self.assertEqual(self.call(sys.executable, "-c", PYTHON), "10.0\n")

    def test_a_strict_build_needs_the_lock_that_a_tuning_build_leaves(self):
        self.write_project(
            f"copt_add_library(kernels SPECS norms.yaml LOCK k.lock BUDGET 1)\n{APP}"
        )
        self.configure("-DCOPT_STRICT=ON")
        self.assertIn("k.lock", self.build(fails=True))
        self.configure("-DCOPT_STRICT=OFF")
        self.assert_regenerates_once(self.build)
        tuned = (self.out / "libkernels.a").read_bytes()
        self.configure("-DCOPT_STRICT=ON")
        self.assert_regenerates_once(self.build)
        self.assertEqual((self.out / "libkernels.a").read_bytes(), tuned)

    def test_a_faulty_call_is_refused_with_its_cause(self):
        for arguments, cause in {
            "norms.yaml": "unknown arguments: norms.yaml",
            "LOCK k.lock": "SPECS must name",
            "SPECS norms.yaml BUDGET": "BUDGET needs a value",
            "SPECS norms.yaml STRICT": "STRICT needs a LOCK",
            "SPECS norms.yaml TEMPLATES absent": "absent is not a folder",
        }.items():
            self.write_project(f"copt_add_library(kernels {arguments})")
            self.assertIn(cause, self.configure(fails=True))

    def test_a_faulty_spec_fails_each_build_until_it_is_mended(self):
        spec = (self.source / "norms.yaml").read_text()
        self.configure("-DCOPT_NO_TUNE=ON")
        self.build()
        self.write("norms.yaml", spec.replace("sqrt", "sqr"))
        for _ in range(2):
            self.assertIn("norms.yaml:8:", self.build(fails=True))
        self.write("norms.yaml", spec)
        self.assert_regenerates_once(self.build)

    @needs("git")
    @unittest.skipUnless((SOURCE / ".git").exists(), "needs a git checkout")
    def test_a_fetched_copt_builds_the_example_and_leaks_nothing(self):
        del self.environment["CMAKE_PREFIX_PATH"]
        self.configure(
            f"-DCOPT_GIT_URL={SOURCE.as_uri()}",
            f"-DCOPT_GIT_TAG={self.call('git', '-C', SOURCE, 'rev-parse', 'HEAD').strip()}",
            "-DCOPT_HOST_OPTIONS=-DCMAKE_BUILD_TYPE=None",  # unoptimised, which builds fastest
            "-DCOPT_NO_TUNE=ON",
            "-DCMAKE_C_FLAGS=-Darena=+",  # would break copt's own sources
        )
        self.assert_regenerates_once(self.build)
        self.assertIn(ANSWER, self.call(self.out / "app"))
        self.assertIn("no work to do", self.build())
        self.append("CMakeLists.txt", "\n")
        self.assertNotIn("wrote ", self.build())
        cache = (self.out / "CMakeCache.txt").read_text()
        self.assertNotRegex(
            cache, r"COPT_TESTS|LUA_|CPACK_GEN|CPACK_PACKAGE|CMAKE_BUILD_TYPE:STRING=\w"
        )
        self.assertNotRegex(self.build("--target", "help"), r"\b(test_|bench-|copt_tuner)")
        self.call("cmake", "--install", self.out, "--prefix", self.root / "there")
        self.assertFalse((self.root / "there").exists())
