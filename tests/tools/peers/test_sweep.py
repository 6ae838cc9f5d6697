"""The sweep's search and files, on a made-up peer whose time is a known function."""

import argparse
import contextlib
import io
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from tools.peers.description import PeerError
from tools.peers.sweep import __main__ as program
from tools.peers.sweep.timer import TimerError, Timing
from tools.peers.tables import read_table


class Line:
    """Settings are integers. Negative ones cannot run."""

    peer, release = "line", "1.0"

    def starts(self, problem):
        return ["-1", "0"]

    def neighbours(self, problem, settings):
        return [str(int(settings) + step) for step in (1, -1)]

    def describe(self, problem, settings):
        if int(settings) < 0:
            raise PeerError("negative, with a comma\nand a second line")
        return problem, int(settings)


class Sweep(unittest.TestCase):
    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {name: folder / f"{name}.csv" for name in ("shapes", "winners", "trials")}
        self.options = argparse.Namespace(**files, arch=["gfx942"], wavetile="unused")
        self.options.shapes.write_bytes("name,m,n,k\r\na,3,1,1\r\nb,6,1,1".encode("utf-8-sig"))

    def sweep(self, model="first", stop_after=None, stop_with=KeyboardInterrupt):
        """Returns the settings that were timed. m is the best of those below 20, and 50 of all."""
        timed = []

        def simulate(wavetile, description):
            problem, settings = description
            if len(timed) == stop_after:
                raise stop_with
            timed.append(settings)
            return Timing(min(10 + abs(settings - problem.m), 1 + abs(settings - 50)), model)

        with (
            mock.patch.object(program, "simulate", simulate),
            mock.patch.object(program, "chosen_spaces", return_value=[Line()]),
            contextlib.redirect_stderr(io.StringIO()),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            program.sweep(self.options)
        return timed[1:]  # the first only asks for the model's name

    def winners(self, *columns):
        return [[row[column] for column in columns] for row in read_table(self.options.winners)]

    def test_climbs_to_the_best_and_records_refusals(self):
        self.sweep()
        self.assertEqual(
            self.winners("m", "settings", "simulated_us", "trials", "settled"),
            [["3", "3", "10", "5", "1"], ["6", "6", "10", "8", "1"]],
        )
        self.assertEqual(read_table(self.options.trials)[0]["refusal"], "negative, with a comma")

    def test_the_second_start_may_lead_higher(self):
        with mock.patch.object(Line, "starts", return_value=["0", "30"]):
            self.sweep()
        self.assertEqual(self.winners("settings", "simulated_us"), [["50", "1"]] * 2)

    def test_resumes_without_repeating_or_losing_a_trial(self):
        for stop_with in KeyboardInterrupt, TimerError:
            with self.assertRaises(stop_with):
                self.sweep(stop_after=3, stop_with=stop_with)
            self.assertEqual(self.winners("settled"), [["0"], ["0"]])
        self.assertEqual(len(self.sweep()), 5 + 8 - 4)
        self.assertEqual(self.winners("settings", "settled"), [["3", "1"], ["6", "1"]])
        self.assertEqual(self.sweep(), [])

    def test_a_new_model_starts_from_the_old_leaders(self):
        self.sweep()
        starts, climbs = [3, 6, 2, 5, 4, 7, 0, 0], [5, 8, 1, 1, 2, 3, 4]
        self.assertEqual(self.sweep(model="second"), starts + climbs)
        self.assertEqual(self.winners("model", "settings"), [["second", "3"], ["second", "6"]])

    def test_keeps_the_winners_of_other_problems(self):
        self.sweep()
        self.options.arch = ["gfx950"]
        self.sweep()
        self.assertEqual(self.winners("arch"), [["gfx942"]] * 2 + [["gfx950"]] * 2)

    def test_refuses_files_that_it_cannot_read_and_leaves_them_alone(self):
        self.sweep()
        for name, old, new, message in [
            ("trials", "\n1,", "\n2,", "trials.csv:2: version 2 is not 1"),
            ("winners", "\n1,", "\n2,", "winners.csv:2: version 2 is not 1"),
            ("trials", ",304,", ",many,", "trials.csv:2: .*many"),
            ("trials", "model", "mode", "the columns must be"),
            ("shapes", "b,6", "b,0", "shapes.csv:3: m, n and k must be positive"),
        ]:
            path = getattr(self.options, name)
            good = path.read_text()
            path.write_text(good.replace(old, new))
            with self.subTest(message), self.assertRaisesRegex(PeerError, message):
                self.sweep(model="second")
            self.assertEqual(path.read_text(), good.replace(old, new))
            path.write_text(good)


if __name__ == "__main__":
    unittest.main()
