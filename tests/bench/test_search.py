"""Recordings, and the tuner's own search replayed on them under simulated noise."""

import dataclasses
import itertools
import os
import tempfile
import unittest
from pathlib import Path

from bench.driver.problem import BenchError
from bench.driver.search import recording, replay
from bench.driver.search.recording import Program, Recording
from bench.driver.search.spaces import SUBSPACES

REPLAY = Path(os.environ.get("COPT_BENCH_REPLAY", "build/bin/bench-replay"))


def grid_of(programs: list[Program]) -> Recording:
    """A space with rows of 12 points, each of which is a guess."""
    points: dict[recording.Point, int] = {divmod(i, 12): i for i in range(len(programs))}
    values = {name: [str(i) for i in range(12)] for name in ("rows", "width")}
    return Recording("a CPU", "depth=1", values, [*points], programs, points)


class Files(unittest.TestCase):
    def setUp(self) -> None:
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "space.times"

    def test_a_recording_reads_back_as_it_was_written(self) -> None:
        written = grid_of([Program(100 + i, 200) for i in range(12)])
        recording.write(written, self.path)
        self.assertEqual(recording.read(self.path), written)

    def test_a_fault_is_named_with_its_line(self) -> None:
        start = "copt-recording 1\nparameter rows 1 2\n"
        for text, cause in [
            ("copt-recording 2\n", ":1: expected"),
            (start + "10 12 2\n", ":3: '2' is no point"),
            (start + "0 12 1\n", ":3: a program needs"),
            (start + "guesses 0\n10 12 1\n", "a time for each"),
        ]:
            self.path.write_text(text)
            with self.assertRaisesRegex(BenchError, cause):
                recording.read(self.path)

    def test_each_recording_is_of_its_subspace(self) -> None:
        for space in SUBSPACES:
            self.assertEqual(recording.read(space.recording).parameters, space.parameters)

    def test_random_search_needs_half_the_programs_to_find_one(self) -> None:
        needle = grid_of([Program(100, 100), *[Program(200, 200)] * 14])
        self.assertAlmostEqual(replay.random_trials(needle), 8, delta=0.4)


@unittest.skipUnless(REPLAY.exists(), f"{REPLAY} is not built")
class Search(unittest.TestCase):
    def test_it_needs_far_fewer_trials_than_random_search_on_a_smooth_space(self) -> None:
        grid = list(itertools.product(range(5), repeat=4))
        times = [10000 + 800 * sum(abs(place - 3) for place in point) for point in grid]
        values = {name: list("01234") for name in "abcd"}
        points: dict[recording.Point, int] = {point: i for i, point in enumerate(grid)}
        bowl = Recording("", "", values, [], [Program(t, t * 3 // 2) for t in times], points)
        self.assertLess(replay.copt_trials(REPLAY, bowl, False, 20), replay.random_trials(bowl) / 6)

    def test_a_run_of_poor_guesses_does_not_hold_up_the_proposals(self) -> None:
        slope = grid_of([Program(10000 + 100 * (11 - i // 12) ** 2, 30000) for i in range(144)])
        slope = dataclasses.replace(slope, guesses=slope.guesses[:36])
        self.assertLess(replay.copt_trials(REPLAY, slope, True, 20), 12)

    def test_a_last_guess_that_looks_poor_is_tried_before_the_search_ends(self) -> None:
        times = [10000 if i == 1 else 20000 if i < 36 else 15000 for i in range(144)]
        needle = grid_of([Program(t, t) for t in times])
        needle = dataclasses.replace(needle, guesses=[(0, 0), (0, 2), (1, 1), (0, 1)])
        self.assertEqual(replay.copt_choices(REPLAY, needle, 10, 10), [1] * 10)

    def test_a_kernel_that_is_faster_only_beside_a_busy_neighbour_is_not_chosen(self) -> None:
        near = [Program(11200 + 20 * i, 14000 + 20 * i) for i in range(15)]
        far = [Program(20000 + i, 30000) for i in range(60)]
        space = grid_of([*near[:5], Program(10000, 16000), *near[5:], *far])
        self.assertGreaterEqual(replay.copt_choices(REPLAY, space, 30, 100).count(1), 65)
