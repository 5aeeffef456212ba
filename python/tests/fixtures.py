"""Small scenarios and helpers for the tests, which run $WAVETANK_BIN or wavetank from the path."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.environ.get("WAVETANK_BIN") or "wavetank"

MINING_OVERRIDES = {"nodes": 8, "duration": "600 blocks", "expect": None}
COMMITTEE_OVERRIDES = {"nodes": 7, "duration": "30 rounds", "adversaries.colluders.nodes": 2, "expect": None}
OVERRIDES_BY_ROLE = {"defense": MINING_OVERRIDES, "trust": COMMITTEE_OVERRIDES, "wave": MINING_OVERRIDES}


class DirectoryTestCase(unittest.TestCase):
    """A test case with an empty temporary directory."""

    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))


def run_scenario(scenario, overrides, output_directory, *flags):
    """Call `wavetank run`, and return its summary."""
    arguments = [PROGRAM, "run", scenario, "--json", "--out", output_directory, *flags]
    arguments += [f"--set={key}={json.dumps(value)}" for key, value in overrides.items()]
    return json.loads(subprocess.run(arguments, check=True, stdout=subprocess.PIPE).stdout)


def play_episode(env, seed, select_action):
    """Return the results of every step of one episode. select_action receives the observation and the info."""
    observation, info = env.reset(seed=seed)
    results = []
    while True:
        observation, reward, is_terminated, is_truncated, info = env.step(select_action(observation, info))
        results.append((observation.tolist(), reward, is_terminated, is_truncated))
        if is_terminated or is_truncated:
            return results


def select_last_allowed_action(_, info):
    return info["action_mask"].nonzero()[0][-1]
