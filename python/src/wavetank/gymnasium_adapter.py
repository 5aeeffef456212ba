"""Gymnasium's interfaces around Env and VectorEnv. Importing this module requires Gymnasium."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavetank._client import Client, Role
from wavetank.environment import Env, Info, Observation, StepResult, VectorEnv, VectorStepResult

ROLE_BY_ID: dict[str, Role] = {"wavetank/Defense-v0": "defense", "wavetank/Trust-v0": "trust", "wavetank/WaveAttack-v0": "wave"}

# The seeds that are drawn for an unseeded environment are below this, and so within the range of a scenario.
_SEED_LIMIT = 1 << 52
# No mask forbids this action. For the defense it keeps the parameters.
_FALLBACK_ACTION = 0


def register_environments() -> None:
    """Register each ID of ROLE_BY_ID, for gymnasium.make and gymnasium.make_vec."""
    for environment_id, role in ROLE_BY_ID.items():
        gymnasium.register(environment_id, f"{__name__}:GymnasiumEnv", vector_entry_point=f"{__name__}:GymnasiumVectorEnv",
                           kwargs={"role": role})


class MaskedDiscrete(gymnasium.spaces.Discrete):
    """An action space whose samples are allowed by action_mask, unless the caller passes its own mask or probabilities."""

    action_mask: NDArray[np.int8] | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return super().sample(self.action_mask if mask is None and probability is None else mask, probability)


class MaskedMultiDiscrete(gymnasium.spaces.MultiDiscrete):
    """MaskedDiscrete for a vector of environments."""

    action_masks: NDArray[np.int8] | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is None and probability is None and self.action_masks is not None:
            mask = tuple(self.action_masks)
        return super().sample(mask, probability)


class GymnasiumEnv(gymnasium.Env):
    """A gymnasium.Env around client, an Env that receives the other keyword arguments.

    replace_masked_actions is for learners that ignore masks. It applies action 0 in place of a masked action.
    """

    def __init__(self, role: Role, replace_masked_actions: bool = False, render_mode: None = None, **options: Any) -> None:
        self.client = Env(role, **options)
        self.observation_space = _build_observation_space(self.client)
        self.action_space = MaskedDiscrete(len(self.client.action_names))
        self._replaces_masked_actions = replace_masked_actions
        self._has_reset = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        observation, info = self.client.reset(seed=_select_seed(seed, self._has_reset, self.np_random))
        self._has_reset = True
        self.action_space.action_mask = info["action_mask"]
        return observation, info

    def step(self, action: SupportsIndex) -> StepResult:
        if self._replaces_masked_actions and action in np.flatnonzero(~self.action_masks()):
            action = _FALLBACK_ACTION
        result = self.client.step(action)
        self.action_space.action_mask = result[-1]["action_mask"]
        return result

    def action_masks(self) -> NDArray[np.bool_]:
        """Return whether each action is allowed. Maskable learners look for a method of this name."""
        return self.client.get_action_mask().astype(np.bool_)

    def close(self) -> None:
        self.client.close()


class GymnasiumVectorEnv(gymnasium.vector.VectorEnv):
    """GymnasiumEnv for a VectorEnv."""

    metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}

    def __init__(self, role: Role, num_envs: int, replace_masked_actions: bool = False, render_mode: None = None, **options: Any) -> None:
        self.client = VectorEnv(role, num_envs, **options)
        self.num_envs = num_envs
        self.single_observation_space = _build_observation_space(self.client)
        self.single_action_space = gymnasium.spaces.Discrete(len(self.client.action_names))
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = MaskedMultiDiscrete([len(self.client.action_names)] * num_envs)
        self._replaces_masked_actions = replace_masked_actions
        self._has_reset = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        if options:
            raise ValueError(f"options is {options!r}, but reset has no option and applies to every environment")
        super().reset(seed=seed)
        observations, info = self.client.reset(seed=_select_seed(seed, self._has_reset, self.np_random))
        self._has_reset = True
        self._update_info(info)
        return observations, info

    def step(self, actions: ArrayLike) -> VectorStepResult:
        if self._replaces_masked_actions:
            is_selected = np.asarray(actions)[:, np.newaxis] == np.arange(len(self.client.action_names))
            is_masked = (is_selected & (self.client.get_action_masks() == 0)).any(axis=1)
            actions = np.where(is_masked, _FALLBACK_ACTION, actions)
        result = self.client.step(actions)
        self._update_info(result[-1])
        return result

    def close_extras(self, **options: Any) -> None:
        self.client.close()

    def _update_info(self, info: Info) -> None:
        """Pass the masks to the action space, and add the keys by which Gymnasium marks the environments that have each value."""
        self.action_space.action_masks = info["action_mask"]
        info.update({f"_{name}": np.ones(self.num_envs, np.bool_) for name in info})


def _build_observation_space(client: Client) -> Any:
    limit = np.finfo(np.float32).max
    return gymnasium.spaces.Box(-limit, limit, (len(client.feature_names),), np.float32)


def _select_seed(seed: int | None, has_reset: bool, generator: np.random.Generator) -> int | None:
    """Return the seed for the client. Gymnasium expects environments that were never seeded to differ."""
    if seed is None and not has_reset:
        return int(generator.integers(_SEED_LIMIT))
    return seed
