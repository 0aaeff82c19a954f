"""--depfile and pkg-config under Make and Meson, and commands that run side by side."""

import fcntl
import time

from tests.install.project import ANSWER, ProjectTest, needs


class DepfileTest(ProjectTest):
    def check_example(self, build, app):
        self.assert_regenerates_once(build)
        self.assertIn(ANSWER, self.call(app))
        self.append("kernels.lock", "# a comment\n")
        self.assert_regenerates_once(build)
        (self.source / "kernels.lock").unlink()
        self.assert_regenerates_once(build)

    @needs("make", "pkg-config")
    def test_the_make_example_follows_its_lock(self):
        self.copy_example("make")
        self.check_example(lambda: self.call("make", "COPTFLAGS=--no-tune"), "out/app")

    @needs("meson", "ninja", "pkg-config")
    def test_the_meson_example_follows_its_lock(self):
        self.copy_example("meson")
        self.call("meson", "setup", self.out, "-Dcopt_flags=--no-tune")
        self.check_example(lambda: self.call("ninja", "-C", self.out), self.out / "app")

    @needs("make")
    def test_make_reads_odd_names(self):
        self.copy_example("make")
        name = "a $b #c:d.yaml"
        (self.source / "norms.yaml").rename(self.source / name)
        self.call(self.copt_gen, name, "--no-tune", "-o", "out/", "--depfile", "deep/k.d")
        self.write("Makefile", "out/libnorms.a:\n\t@echo stale\ninclude deep/k.d\n")
        self.assertNotIn("stale", self.call("make"))
        self.append(name, "\n")
        self.assertIn("stale", self.call("make"))
        (self.source / name).rename(self.source / "a;b")
        refusal = self.call(self.copt_gen, "a;b", "--no-tune", "--depfile=k.d", fails=True)
        self.assertIn("semicolon", refusal)

    def test_the_depfile_replaces_no_file_that_the_library_needs(self):
        self.copy_example("make")
        for name in ["./norms.yaml", "new.lock", "copt-out/norms.h"]:
            command = [self.copt_gen, "norms.yaml", "--no-tune", "--lock", "new.lock"]
            self.assertIn("the library needs", self.call(*command, "--depfile", name, fails=True))
        self.assertIn("compute:", (self.source / "norms.yaml").read_text())

    def test_a_search_waits_its_turn_and_misses_no_edit_made_meanwhile(self):
        self.copy_example("make")
        budget = 1
        command = [self.copt_gen, "norms.yaml", f"--budget={budget}", "--depfile=k.d"]
        with open(self.root / "timing.lock.search", "w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            process = self.enterContext(self.start(*command))
            self.assertIn("waiting for another tuning", process.stdout.readline())
            self.append("norms.yaml", "# edited after it was read\n")
            self.call(self.copt_gen, "norms.yaml", "--no-tune", "-o", "needs no turn")
            time.sleep(budget)
            self.assertIsNone(process.poll())
        output = process.communicate()[0]
        self.assertEqual(process.returncode, 0, output)
        library, spec = self.source / "copt-out/libnorms.a", self.source / "norms.yaml"
        self.assertLess(library.stat().st_mtime_ns, spec.stat().st_mtime_ns)

    def test_commands_that_share_a_lock_keep_each_others_entries(self):
        names = [f"kernel_{letter}" for letter in "abcd"]
        for count, name in enumerate(names, 1):
            self.write(name, f"name: {name}\noutputs:\n  y: i32[{count}]\ncompute: y[i] = i\n")
        runs = [self.start(self.copt_gen, name, "--no-tune", "--lock=k.lock") for name in names]
        for run, name in [
            (run.communicate()[0], name) for run, name in zip(runs, names, strict=True)
        ]:
            self.assertIn(name, (self.source / "k.lock").read_text(), run)
