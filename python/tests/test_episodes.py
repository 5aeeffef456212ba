"""Episodes, seeds, vectors and stored runs."""

import json
import subprocess

import numpy as np

import wavetank
from fixtures import (
    COMMITTEE_OVERRIDES, MINING_OVERRIDES, OVERRIDES_BY_ROLE, PROGRAM, DirectoryTestCase, play_episode, run_scenario,
    select_last_allowed_action,
)


class EpisodeTest(DirectoryTestCase):
    def test_one_seed_gives_one_episode(self):
        for role, overrides in OVERRIDES_BY_ROLE.items():
            with self.subTest(role), wavetank.Env(role, overrides=overrides) as env, wavetank.Env(role, overrides=overrides) as other_env:
                results = play_episode(env, 3, select_last_allowed_action)
                self.assertNotEqual(play_episode(other_env, 4, select_last_allowed_action), results)
                self.assertEqual(play_episode(other_env, np.int64(3), select_last_allowed_action), results)
                self.assertEqual(results[-1][2:], (False, True))

    def test_unseeded_episodes_follow_from_last_seed(self):
        with wavetank.TrustEnv(overrides=COMMITTEE_OVERRIDES) as env:
            seeds = [env.reset(seed=seed)[1]["seed"] for seed in (0, None, None, 0, None, None)]
        self.assertEqual(seeds[:3], seeds[3:])
        self.assertEqual(len(set(seeds)), 3)

    def test_vector_equals_single_environments(self):
        for role, overrides in OVERRIDES_BY_ROLE.items():
            with self.subTest(role), wavetank.VectorEnv(role, 2, overrides=overrides) as envs, wavetank.Env(role, None, overrides) as env:
                envs.reset(seed=10)
                expected_results = play_episode(env, 11, lambda *_: 0)
                for expected_result in expected_results:
                    *arrays, _ = envs.step([0, 0])
                    self.assertEqual(tuple(array[1].tolist() for array in arrays), expected_result)
                self.assertEqual(envs.fetch_summary(1), env.fetch_summary())

                observations, _, _, _, info = envs.step([0, 0])
                expected_observation, expected_info = env.reset()
                self.assertEqual(info["seed"][1], expected_info["seed"])
                np.testing.assert_array_equal(observations[1], expected_observation)
                np.testing.assert_array_equal(envs.get_action_masks()[1], env.get_action_mask())

    def test_vector_frame_may_exceed_pipe_buffer(self):
        with wavetank.VectorEnv("trust", 1024, overrides={**COMMITTEE_OVERRIDES, "duration": "1 rounds"}) as envs:
            _, info = envs.reset(seed=0)
        np.testing.assert_array_equal(info["seed"], np.arange(1024))


class StoredRunTest(DirectoryTestCase):
    def test_agent_that_copies_dqn_reproduces_run(self):
        overrides = {**MINING_OVERRIDES, "duration": "1500 blocks"}
        expected = run_scenario("defense-agent", overrides, self.directory / "builtin", "--engine=memory", "--seed=2")
        with open(self.directory / "builtin/trace/params.jsonl") as params_file:
            action_by_height = {row["height"]: row["action"] for row in map(json.loads, params_file)}
        self.assertGreater(len(set(action_by_height.values())), 1)

        with wavetank.DefenseEnv(overrides=overrides) as env:
            play_episode(env, 2, lambda _, info: env.action_names.index(action_by_height[info["position"]]))
            actual = env.save_run(self.directory / "episode")
        for section in ("digest", "chain", "adversaries"):
            self.assertEqual(actual[section], expected[section])
        self.assertEqual(actual["defense"]["ledger"], expected["defense"]["ledger"])

    def test_agent_that_copies_wave_reproduces_run(self):
        expected = run_scenario("wave", MINING_OVERRIDES, self.directory / "builtin", "--engine=memory", "--seed=2")
        with wavetank.WaveAttackEnv(overrides=MINING_OVERRIDES, step_blocks=144) as env:
            play_episode(env, 2, lambda _, info: env.action_names.index("0%" if info["position"] % 288 else "100%"))
            self.assertEqual(env.save_run(self.directory / "episode")["digest"], expected["digest"])

    def test_agent_that_predicts_no_dissent_reproduces_formula(self):
        overrides = {**COMMITTEE_OVERRIDES, "trust.model": "formula"}
        expected = run_scenario("trust", overrides, self.directory / "builtin", "--engine=memory", "--seed=2")
        with wavetank.TrustEnv(overrides=COMMITTEE_OVERRIDES) as env:
            play_episode(env, 2, lambda *_: env.action_names.index("agrees"))
            self.assertEqual(env.save_run(self.directory / "agrees")["digest"], expected["digest"])
            play_episode(env, 2, lambda *_: env.action_names.index("dissents"))
            self.assertNotEqual(env.save_run(self.directory / "dissents")["digest"], expected["digest"])

    def test_stored_actions_replay_on_tcp_and_are_checksummed(self):
        run_directory = self.directory / "episode"
        with wavetank.WaveAttackEnv(overrides={**MINING_OVERRIDES, "duration": "60 blocks"}) as env:
            play_episode(env, 1, lambda _, info: info["position"] % 11)
            expected = env.save_run(run_directory)
        replay = run_scenario(run_directory / "scenario.yaml", {}, self.directory / "replay", "--engine=tcp")
        self.assertEqual(replay["digest"], expected["digest"])

        actions_path = run_directory / "inputs/actions.jsonl"
        actions_path.write_text(actions_path.read_text().replace('"10%"', '"20%"'))
        check = subprocess.run([PROGRAM, "check", run_directory], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertRegex(check.stdout, "edited or damaged .* inputs/actions.jsonl")

    def test_failed_save_keeps_episode(self):
        (self.directory / "notes.txt").touch()
        with wavetank.TrustEnv(overrides=COMMITTEE_OVERRIDES) as env:
            env.reset()
            self.assertRaisesRegex(wavetank.WavetankError, "has not ended", env.save_run, self.directory / "episode")
            play_episode(env, 1, select_last_allowed_action)
            self.assertRaisesRegex(wavetank.WavetankError, "not empty", env.save_run, self.directory)
            self.assertEqual(env.save_run(self.directory / "episode")["seed"], 1)
