"""The benchmarks' checks and bookkeeping. Nothing here depends on how fast anything is."""

import tempfile
import unittest
from pathlib import Path

from bench.driver import results
from bench.driver.problem import COPT, Array, BenchError, Contestant, Problem
from bench.driver.results import Result
from bench.driver.section import Row, Section, Setting
from bench.driver.table import format_table
from bench.driver.workshop import CALL_SOURCE, Workshop

COPY = Problem([Array((67,)), Array((67,), "out")], {})


def copy_call(count):
    return f"!__builtin_memcpy(arrays[1], arrays[0], 4 * {count})"


class RaceTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.workshop = Workshop(folder, Path("unused"), [], 0, None, {})

    def race(self, **calls):
        programs = {
            name: self.workshop.program("test", [f"-DCALL={call}", CALL_SOURCE])
            for name, call in calls.items()
        }
        contestants = [Contestant(name, "c", [program], 1) for name, program in programs.items()]
        return self.workshop.race(COPY, contestants)

    def test_a_peer_that_misses_an_element_or_fails_is_left_out_with_a_note(self):
        result = self.race(good=copy_call(67), short=copy_call(66), failing="5", copt=copy_call(67))
        self.assertEqual(set(result.seconds), {"good", COPT})
        self.assertEqual(
            result.notes,
            [
                "short (c) gave another answer",
                "failing (c) ended with status 1: the call gave status 5",
            ],
        )

    def test_a_wrong_answer_from_copt_fails_the_row(self):
        with self.assertRaisesRegex(BenchError, "copt .* gave another answer"):
            self.race(good=copy_call(67), copt=copy_call(66))


class ResultsTest(unittest.TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "results.json"

    def test_rows_accumulate_and_the_latest_of_a_name_stays(self):
        for key, seconds in (("a", 1), ("b", 2), ("a", 3)):
            results.add(self.path, key, Result({COPT: seconds}))
        self.assertEqual(results.load(self.path), {"a": Result({COPT: 3}), "b": Result({COPT: 2})})

    def test_a_newer_or_foreign_file_is_refused_and_kept(self):
        for content in ('{"version": 2, "rows": {}}', "[1]", "text"):
            self.path.write_text(content)
            with self.assertRaises(BenchError):
                results.add(self.path, "a", Result())
            self.assertEqual(self.path.read_text(), content)

    def test_ratios_are_to_each_rows_fastest_peer(self):
        rows = [Row("one", None, 8e9), Row("two", None, 8e9)]
        measured = [Result({COPT: 1, "x": 8, "y": 9}), Result({COPT: 2, "x": 4, "y": 1})]
        section = Section("s", "Title", rows, peers=("x", "y"))
        table = format_table(section, Setting("f32", 1), list(zip(rows, measured, strict=True)))
        cells = [line.replace("|", "").split() for line in table.splitlines()]
        self.assertIn(["two", "4", "2", "8", "0.50"], cells)
        self.assertIn(["geometric", "mean", "2.00"], cells)
        self.assertIn(["minimum", "0.50"], cells)
