"""Reinforcement learning environments on the wavetank blockchain emulator.

If Gymnasium is installed, importing this package registers wavetank/Defense-v0, wavetank/Trust-v0 and wavetank/WaveAttack-v0.
"""

from importlib.util import find_spec

from wavetank.environment import DefenseEnv, Env, TrustEnv, VectorEnv, WaveAttackEnv
from wavetank.errors import InvalidActionError, ProcessError, WavetankError

__all__ = ["DefenseEnv", "Env", "InvalidActionError", "ProcessError", "TrustEnv", "VectorEnv", "WaveAttackEnv", "WavetankError"]

if find_spec("gymnasium") is not None:
    from wavetank.gymnasium_adapter import register_environments

    register_environments()
