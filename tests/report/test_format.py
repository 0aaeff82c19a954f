"""Users' scripts read the JSON, so within a version its keys only grow."""

import json
import unittest

import runs


def fields(fact, path=""):
    """Each value's place, without list positions, and its kind."""
    if isinstance(fact, dict):
        return {f for key, inner in fact.items() for f in fields(inner, f"{path}/{key}")}
    if isinstance(fact, list):
        return {f for inner in fact for f in fields(inner, f"{path}[]")}
    return {(path, "number" if type(fact) in (int, float) else type(fact).__name__)}


class Format(unittest.TestCase):
    def test_a_report_still_has_every_field_of_version_1(self):
        frozen = json.loads((runs.SOURCE / "tests/formats/report-1.json").read_text())
        (runs.FOLDER / "scale.yaml").write_text(frozen["kernels"][0]["spec"])
        facts = runs.Run("scale", "scale.yaml", "--no-tune", "--threads=1").facts
        self.assertEqual(facts["version"], frozen["version"])
        self.assertEqual(fields(frozen) - fields(facts), set())
