import re
import unittest

from support import HERE, PORTABLE, Workspace

HEADER = "copt-profile 1\n"


def setUpModule():
    global w, specs
    w = Workspace()
    arrays = {"x": "f32[N] strides(step)"}, {"y": "f32"}, "y = sum(x[i] for i)"
    specs = {name: w.spec(name, "N: any, step: any", *arrays) for name in ("one", "two")}
    w.copt(specs["one"], COPT_PROFILE="generating")
    w.copt(specs["two"], "--shared")
    libraries = ["libone.a", "libtwo.so", "-Wl,-rpath,$ORIGIN", "-lpthread"]
    w.run("cc", "-I.", "-x", "c", HERE / "counted.c.in", "-x", "none", *libraries)


def calls_in(name):
    """Each line without its time."""
    header, _, *lines = (w.folder / name).read_text().splitlines(keepends=True)
    assert header == HEADER
    return sorted(re.sub(r" \d+\.\d{9} ", " ", line.strip()) for line in lines)


class Counters(unittest.TestCase):
    def test_threads_libraries_children_and_runs_add_to_one_file(self):
        once = [
            "one 2000 N=1 step=9",
            "one 2000 N=2 step=9",
            "two 1 N=3 step=1",
            "two 1 N=4 step=1",
        ]
        for runs in (1, 2):
            w.run("./a.out", COPT_PROFILE="runs")
            self.assertEqual(calls_in("runs"), sorted(once * runs))
        self.assertRegex(
            w.copt(specs["two"], "--profile", "runs", "--emit", "plan"), "N=[34] step=1"
        )

    def test_a_program_starts_reads_stops_and_resets_them(self):
        self.assertEqual(w.run("./a.out", "switch"), "|two N=5 step=1 1;|two N=5 step=1 1;||")

    def test_shapes_past_the_limit_are_counted_together(self):
        w.run("./a.out", "many", COPT_PROFILE="many")
        lines = [line.split() for line in calls_in("many") if line.startswith("one")]
        self.assertEqual(sum(int(line[1]) for line in lines), 74000)
        self.assertEqual((len(lines), sum(line[2] == "other" for line in lines)), (65537, 1))

    def test_a_foreign_or_newer_file_is_left_alone(self):
        for content in ("precious", "copt-profile 10\n"):
            (w.folder / "foreign").write_text(content)
            w.run("./a.out", COPT_PROFILE="foreign")
            self.assertEqual((w.folder / "foreign").read_text(), content)

    def test_generating_counts_nothing(self):
        self.assertFalse((w.folder / "generating").exists())

    def test_functions_are_named_for_kernel_shape_and_target(self):
        self.assertRegex(w.run("nm", "a.out"), f"copt_one_general_{PORTABLE.replace('-', '_')}_")


class Tuning(unittest.TestCase):
    def copt(self, content, *arguments, status=0):
        (w.folder / "given").write_text(content)
        return w.copt(specs["one"], "--profile", "given", "-o", "out", *arguments, status=status)

    def shapes(self, lines):
        self.copt(HEADER + lines)
        header = (w.folder / "out/one.h").read_text()
        return re.findall(r"^ \*   (N=.*|general)$", header, re.MULTILINE)

    def test_the_shapes_that_hold_most_of_the_time_get_kernels(self):
        lines = "one 9 0.3 N=8 step=2\none 1 0.4 N=64 step=1\nthird 1 9 Q=1\n"
        lines += "one 9 0.25 N=8 step=3 # a comment\n\none 1000 0.05 N=5 step=1\n"
        self.assertEqual(self.shapes(lines), ["N=8", "N=64 step=1", "general"])

    def test_time_that_is_spread_thin_gets_a_range(self):
        lines = "".join(f"one 1 0.01 N={n} step=1\n" for n in range(100, 200))
        self.assertEqual(self.shapes(lines), ["N=100..199 step=1", "general"])

    def test_a_kernel_that_hardly_matters_gets_one_shape(self):
        (w.folder / "uneven").write_text(HEADER + "one 1 9 N=7\ntwo 1 0.02 N=8\ntwo 1 0.01 N=9\n")
        plan = w.copt(*specs.values(), "--profile", "uneven", "--emit", "plan")
        self.assertEqual(set(re.findall(r"(?:one|two) N=\d", plan)), {"one N=7", "two N=8"})

    def test_a_faulty_file_is_named_with_the_place_and_cause(self):
        for content, message in [
            ("name: one\n", "given is not a profile"),
            ("copt-profile 2\n", "given:1:14: error: this copt reads only profiles of version 1"),
            (HEADER + "one many 1 N=1\n", "given:2:5: error: expected a count of calls"),
            (HEADER + "one 1\n", "given:2:6: error: expected seconds"),
            (HEADER + "one 1 1 N=-1\n", "given:2:9: error: expected a size"),
            (HEADER + "one 1 1 M=4\n", "given:2:1: error: this call of one has no value for 'N'"),
            (HEADER + f"one 1 1 N={1 << 62} step=9\n", "given:2:1: error: one refuses these sizes"),
            (HEADER + "two 1 1 N=4\n", "given has no call of one"),
        ]:
            self.assertIn(message, self.copt(content, status=1))
