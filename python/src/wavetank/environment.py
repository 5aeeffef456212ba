"""Environments with the method signatures of Gymnasium, which need only NumPy."""

import operator
import struct
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavetank._client import RECORD_OFFSET, Client, Overrides, PathLike, Role

Observation: TypeAlias = NDArray[np.float32]
# It has action_mask, seed, position and node.
Info: TypeAlias = dict[str, Any]
StepResult: TypeAlias = tuple[Observation, float, bool, bool, Info]
VectorStepResult: TypeAlias = tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]

_FEATURE_TYPE = np.dtype("<f4")
_MASK_TYPE = np.dtype("i1")
# The fields of a record from reward on.
_SCALAR_FIELDS = struct.Struct("<d??qqq")


class Env(Client):
    """One environment, in which the caller plays role.

    scenario is a file or the name of a bundled example, and overrides maps key paths to values, as --set does.
    adversary, step_blocks and hash_cost apply only to the role wave, and default to the values of `wavetank env`.
    """

    def __init__(
        self, role: Role, scenario: PathLike | None = None, overrides: Overrides | None = None, *,
        adversary: str | None = None, step_blocks: int | None = None, hash_cost: float | None = None,
    ) -> None:
        super().__init__(role, scenario, overrides, _build_wave_flags(adversary, step_blocks, hash_cost))
        self._feature_count = len(self.feature_names)
        self._action_count = len(self.action_names)
        self._mask_offset = RECORD_OFFSET + self._feature_count * _FEATURE_TYPE.itemsize
        self._scalars_offset = self._mask_offset + self._action_count

    def reset(self, *, seed: SupportsIndex | None = None) -> tuple[Observation, Info]:
        """Start the episode of seed. Without one, continue from the last seed that was given, or start with the scenario's."""
        self._send_reset(seed)
        observation, _, _, _, info = self._decode_timestep()
        return observation, info

    def step(self, action: SupportsIndex) -> StepResult:
        """Apply action, an index into action_names. Return the observation, the reward, terminated, truncated and the info."""
        try:
            action_index = operator.index(action)
        except TypeError:
            raise self._reject_action(f"action is {action!r}, expected an integer") from None
        self._send_step([action_index])
        return self._decode_timestep()

    def get_action_mask(self) -> NDArray[np.int8]:
        """Return 1 for each action that the next step allows, and 0 for each other."""
        action_mask: NDArray[np.int8] = self._decode_records()["action_mask"][0].copy()
        return action_mask

    def fetch_summary(self) -> dict[str, Any]:
        """Return the summary of the episode that has just ended. It is computed from the labels."""
        return self._request_summary(0)

    def save_run(self, output_directory: PathLike) -> dict[str, Any]:
        """Store the episode that has just ended as a run directory, and return its summary with the digest."""
        return self._request_summary(0, output_directory)

    def _decode_timestep(self) -> StepResult:
        # This is several times faster than indexing a structured array.
        frame = self._frame
        observation = np.frombuffer(frame, _FEATURE_TYPE, self._feature_count, RECORD_OFFSET).copy()
        action_mask = np.frombuffer(frame, _MASK_TYPE, self._action_count, self._mask_offset).copy()
        reward, is_terminated, is_truncated, seed, position, node = _SCALAR_FIELDS.unpack_from(frame, self._scalars_offset)
        info = {"action_mask": action_mask, "seed": seed, "position": position, "node": node}
        return observation, reward, is_terminated, is_truncated, info


class DefenseEnv(Env):
    """The defense controller: each step adjusts the thresholds for one round."""

    def __init__(self, scenario: PathLike | None = None, overrides: Overrides | None = None) -> None:
        super().__init__("defense", scenario, overrides)


class TrustEnv(Env):
    """The trust agent: each step predicts whether one validator dissents in one round."""

    def __init__(self, scenario: PathLike | None = None, overrides: Overrides | None = None) -> None:
        super().__init__("trust", scenario, overrides)


class WaveAttackEnv(Env):
    """A wave attacker: each step selects the fraction of its hashrate for step_blocks blocks."""

    def __init__(
        self, scenario: PathLike | None = None, overrides: Overrides | None = None, *,
        adversary: str | None = None, step_blocks: int | None = None, hash_cost: float | None = None,
    ) -> None:
        super().__init__("wave", scenario, overrides, adversary=adversary, step_blocks=step_blocks, hash_cost=hash_cost)


class VectorEnv(Client):
    """num_envs environments in one process. Each array has one row for each environment. The other arguments are those of Env.

    The step after an episode's last one ignores that environment's action, and returns the first observation of its next episode.
    """

    def __init__(
        self, role: Role, num_envs: int, scenario: PathLike | None = None, overrides: Overrides | None = None, *,
        adversary: str | None = None, step_blocks: int | None = None, hash_cost: float | None = None,
    ) -> None:
        self.num_envs = operator.index(num_envs)
        flags = {"count": self.num_envs, "autoreset": "true", **_build_wave_flags(adversary, step_blocks, hash_cost)}
        super().__init__(role, scenario, overrides, flags)

    def reset(self, *, seed: SupportsIndex | None = None) -> tuple[Observation, Info]:
        """Reset every environment as Env.reset does. Environment i gets seed + i."""
        self._send_reset(seed)
        observations, _, _, _, info = self._decode_timesteps()
        return observations, info

    def step(self, actions: ArrayLike) -> VectorStepResult:
        """Apply one action to each environment, and return the results of Env.step as arrays."""
        action_array = np.asarray(actions)
        if action_array.shape != (self.num_envs,) or action_array.dtype.kind not in "iub":
            raise self._reject_action(
                f"actions has the shape {action_array.shape} and the type {action_array.dtype}, expected {self.num_envs} integers"
            )
        self._send_step(action_array.astype(np.int64, copy=False).tolist())
        return self._decode_timesteps()

    def get_action_masks(self) -> NDArray[np.int8]:
        """Return the result of Env.get_action_mask for each environment."""
        action_masks: NDArray[np.int8] = self._decode_records()["action_mask"].copy()
        return action_masks

    def fetch_summary(self, index: int) -> dict[str, Any]:
        """Return the summary of environment index, whose episode must have ended in the latest step."""
        return self._request_summary(index)

    def save_run(self, index: int, output_directory: PathLike) -> dict[str, Any]:
        """Store the episode of environment index, which must have ended in the latest step, and return its summary."""
        return self._request_summary(index, output_directory)

    def _decode_timesteps(self) -> VectorStepResult:
        records = self._decode_records()
        info = {name: records[name].copy() for name in ("action_mask", "seed", "position", "node")}
        return records["observation"].copy(), records["reward"].copy(), records["terminated"].copy(), records["truncated"].copy(), info


def _build_wave_flags(adversary: str | None, step_blocks: int | None, hash_cost: float | None) -> dict[str, object]:
    return {"adversary": adversary, "step-blocks": step_blocks, "hash-cost": hash_cost}
