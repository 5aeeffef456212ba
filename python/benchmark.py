"""Compare the steps per second of wavetank/Trust-v0 with those of Gymnasium's CartPole-v1. It requires Gymnasium.

Each case includes its resets, and the CPU time of the wavetank process.
"""

import argparse
import os
import time

import gymnasium
import numpy as np

import wavetank  # noqa: F401 (registers the environments)

TRUST_ID = "wavetank/Trust-v0"


def read_cpu_seconds():
    """Return the CPU time of this process and of the children that it has waited for."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def step_single_environment(environment_id, step_count):
    with gymnasium.make(environment_id) as env:
        env.reset(seed=1)
        for step_index in range(step_count):
            _, _, is_terminated, is_truncated, _ = env.step(step_index % 2)
            if is_terminated or is_truncated:
                env.reset()


def step_vector_environment(environment_count, step_count):
    envs = gymnasium.make_vec(TRUST_ID, environment_count)
    envs.reset(seed=1)
    actions = np.arange(environment_count) % 2
    for _ in range(step_count // environment_count):
        envs.step(actions)
    envs.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000, help="the number of steps in each case")
    parser.add_argument("--count", type=int, default=8, help="the number of environments in the vector")
    arguments = parser.parse_args()

    cases = [
        ("CartPole-v1", step_single_environment, "CartPole-v1"),
        (TRUST_ID, step_single_environment, TRUST_ID),
        (f"{TRUST_ID}, vector of {arguments.count}", step_vector_environment, arguments.count),
    ]
    baseline_rate = None
    for name, run_case, parameter in cases:
        start_cpu_seconds, start_wall_seconds = read_cpu_seconds(), time.perf_counter()
        run_case(parameter, arguments.steps)
        cpu_rate = arguments.steps / (read_cpu_seconds() - start_cpu_seconds)
        wall_rate = arguments.steps / (time.perf_counter() - start_wall_seconds)
        baseline_rate = baseline_rate or cpu_rate
        print(f"{name}: {cpu_rate:,.0f} steps per CPU second ({cpu_rate / baseline_rate:.2f}x), {wall_rate:,.0f} per wall-clock second")


if __name__ == "__main__":
    main()
