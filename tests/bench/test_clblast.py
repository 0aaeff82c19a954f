"""The tuned CLBlast must be the best that its tuner saw, or copt would look better than it is."""

import unittest

from bench.driver.device.clblast_tuner import parse_trials
from bench.driver.problem import BenchError

HEADING = (
    "* Parameters explored: MWG NWG \n\n|  ref | - | - | 8 8 | 64 64 | OK | 1.00 ms | - | OK |\n"
)


def trial(parameters: str, milliseconds: str, status: str = "results match") -> str:
    cells = f"|  1 | 48 | {parameters} | 8 8 | 64 64 | \x1b[32mOK\x1b[0m  205 ms |"
    return f"{cells}  {milliseconds} ms | 4.0 |  \x1b[32m{status}\x1b[0m |\n"


class TunerOutput(unittest.TestCase):
    def test_right_trials_come_fastest_first(self) -> None:
        output = HEADING + trial("16 32", "10.50") + trial("32 32", "2.00", "L2 error 3e+00")
        output += trial("64 128", "9.25") + "|  4 | 48 | 8 8 | cut off by the time limit"
        self.assertEqual(parse_trials(output), [{"MWG": 64, "NWG": 128}, {"MWG": 16, "NWG": 32}])

    def test_no_right_trial_is_an_error(self) -> None:
        with self.assertRaises(BenchError):
            parse_trials(HEADING)
