"""The Gymnasium adapter. Debian does not package Gymnasium, so this is skipped where it is missing, even in CI."""

import contextlib
import importlib.util
import unittest
import warnings

import numpy as np

import wavetank
from fixtures import MINING_OVERRIDES, OVERRIDES_BY_ROLE

HAS_GYMNASIUM = importlib.util.find_spec("gymnasium") is not None
if HAS_GYMNASIUM:
    import gymnasium
    from gymnasium.utils.env_checker import check_env

ID_BY_ROLE = {"defense": "wavetank/Defense-v0", "trust": "wavetank/Trust-v0", "wave": "wavetank/WaveAttack-v0"}


def make_vector(*arguments, **options):
    return contextlib.closing(gymnasium.make_vec(*arguments, **options))


@unittest.skipUnless(HAS_GYMNASIUM, "requires Gymnasium")
class GymnasiumTest(unittest.TestCase):
    def test_check_env_passes_without_warning(self):
        for environment_id in ID_BY_ROLE.values():
            with self.subTest(environment_id), gymnasium.make(environment_id) as env, warnings.catch_warnings(record=True) as caught:
                check_env(env.unwrapped)
                self.assertEqual([str(warning.message) for warning in caught], [])

    def test_vectorization_modes_give_equal_episodes(self):
        for role, environment_id in ID_BY_ROLE.items():
            results_by_mode = {}
            for mode in ("vector_entry_point", "sync", "async"):
                with make_vector(environment_id, 2, mode, overrides=OVERRIDES_BY_ROLE[role]) as envs:
                    results_by_mode[mode] = [envs.reset(seed=5)] + [envs.step(np.zeros(2, int)) for _ in range(300)]
                    self.assertIn(results_by_mode[mode][-1][0], envs.observation_space)
            np.testing.assert_equal(results_by_mode["vector_entry_point"], results_by_mode["sync"])
            np.testing.assert_equal(results_by_mode["async"], results_by_mode["sync"])

    def test_unseeded_environments_differ(self):
        with make_vector("wavetank/WaveAttack-v0", 2, "sync", scenario="hopper", overrides=MINING_OVERRIDES) as envs:
            self.assertEqual(len(set(envs.reset()[1]["seed"])), 2)

    def test_sampled_actions_respect_mask(self):
        options = {"overrides": {**MINING_OVERRIDES, "defense.theta": 0.9}}
        with gymnasium.make("wavetank/Defense-v0", **options) as env, make_vector("wavetank/Defense-v0", 2, **options) as envs:
            for sampled_env in (env, envs):
                sampled_env.reset(seed=1)
                sampled_env.action_space.seed(1)
                sampled_actions = np.unique([sampled_env.action_space.sample() for _ in range(200)])
                self.assertEqual(sampled_actions.tolist(), env.unwrapped.action_masks().nonzero()[0].tolist())
            self.assertRaises(wavetank.InvalidActionError, env.step, 1)

    def test_masked_action_can_be_replaced(self):
        options = {"overrides": {**MINING_OVERRIDES, "defense.theta": 0.9}, "replace_masked_actions": True}
        with gymnasium.make("wavetank/Defense-v0", **options) as env, make_vector("wavetank/Defense-v0", 2, **options) as envs:
            theta_index = env.unwrapped.client.feature_names.index("theta")
            env.reset(seed=1)
            self.assertAlmostEqual(env.step(1)[0][theta_index], 0.9, places=6)
            envs.reset(seed=1)
            np.testing.assert_allclose(envs.step([1, 2])[0][:, theta_index], [0.9, 0.855], rtol=1e-6)
