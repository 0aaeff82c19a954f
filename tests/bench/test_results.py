"""Files of measured rows, as this version and a later one write them."""

import tempfile
import unittest
from pathlib import Path

from bench.driver import results
from bench.driver.problem import BenchError

SAMPLE = Path(__file__).resolve().parents[1] / "formats/bench-1.json"


class ResultsTest(unittest.TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory()), "rows.json")

    def test_version_1_is_read_whole(self):
        [(key, row)] = results.load(SAMPLE).items()
        self.assertEqual(row.seconds, {"copt": 0.001, "peer": 0.002})
        results.add(self.path, key, row)
        self.assertEqual(self.path.read_text(), SAMPLE.read_text())

    def test_a_later_version_is_refused_and_kept(self):
        later = SAMPLE.read_text().replace('"version": 1', '"version": 2')
        self.path.write_text(later)
        with self.assertRaisesRegex(BenchError, "has version 2"):
            results.add(self.path, "other", results.Result())
        self.assertEqual(self.path.read_text(), later)
