"""Bad input and dead processes give a clear error, and leave no process behind."""

import os
import select
import signal
import subprocess
import sys
from unittest import mock

import wavetank
from fixtures import COMMITTEE_OVERRIDES, MINING_OVERRIDES, DirectoryTestCase

EXIT_TIMEOUT_SECONDS = 60

# Its first step takes minutes. It prints the server's PID, and "stepping" when the request has been written.
LONG_STEP_SCRIPT = """
import os, signal, sys, wavetank
signal.signal(signal.SIGINT, signal.default_int_handler)
env = wavetank.WaveAttackEnv(overrides={"nodes": 1000, "duration": "100000 blocks"}, step_blocks=1000000)
env.reset()
print(env.pid, flush=True)
if os.fork() == 0:
    sys.stdin.read()
    os._exit(0)

read_bytes = os.read
def announce_and_read(*arguments):
    print("stepping", flush=True)
    return read_bytes(*arguments)
os.read = announce_and_read
try:
    env.step(10)
except KeyboardInterrupt:
    print("pid", env.pid, flush=True)
    sys.stdin.read()
"""


class FailureTest(DirectoryTestCase):
    def assert_process_is_gone(self, pid):
        self.assertRaises(ProcessLookupError, os.kill, pid, 0)

    def test_invalid_action_ends_process_and_reset_recovers(self):
        expected_error_by_action = {9: "9 is not from 0 to 8", -1: "-1 is not", 1: r"\(raise_theta\) is masked", 0.5: "expected an integer"}
        with wavetank.DefenseEnv(overrides={**MINING_OVERRIDES, "defense.theta": 0.9}) as env:
            seeds = set()
            for action, expected_error in expected_error_by_action.items():
                _, info = env.reset()
                seeds.add(info["seed"])
                pid = env.pid
                self.assertEqual(info["action_mask"][:3].tolist(), [1, 0, 1])
                self.assertRaisesRegex(wavetank.InvalidActionError, expected_error, env.step, action)
                self.assert_process_is_gone(pid)
                self.assertRaisesRegex(wavetank.ProcessError, "call reset", env.step, 0)
            self.assertEqual(len(seeds), len(expected_error_by_action))

    def test_vector_rejects_wrong_actions(self):
        with wavetank.VectorEnv("trust", 2, overrides=COMMITTEE_OVERRIDES) as envs:
            for actions, expected_error in [([0], "expected 2 integers"), ([0.0, 1.0], "float64"), ([0, 2], "environment 1")]:
                envs.reset()
                self.assertRaisesRegex(wavetank.InvalidActionError, expected_error, envs.step, actions)

    def test_bad_scenario_or_program_is_named(self):
        self.assertRaisesRegex(wavetank.ProcessError, "absent.yaml is neither a file", wavetank.TrustEnv, "absent.yaml")
        self.assertRaisesRegex(wavetank.ProcessError, "nodez", wavetank.TrustEnv, overrides={"nodez": 4})
        self.assertRaisesRegex(wavetank.ProcessError, "--hash-cost does nothing", wavetank.Env, "trust", hash_cost=1)
        with mock.patch.dict(os.environ, WAVETANK_BIN=str(self.directory / "absent")):
            self.assertRaisesRegex(wavetank.ProcessError, "absent is not an executable file", wavetank.TrustEnv)

    def test_other_protocol_is_rejected(self):
        program_path = self.directory / "program"
        for first_line, expected_error in [('{"protocol":2}', "protocol version 2"), ("Usage", "unexpected response")]:
            program_path.write_text(f"#!/bin/sh\necho '{first_line}'\nexec cat\n")
            program_path.chmod(0o700)
            with mock.patch.dict(os.environ, WAVETANK_BIN=str(program_path)):
                self.assertRaisesRegex(wavetank.ProcessError, expected_error, wavetank.TrustEnv)

    def test_killed_server_is_reported(self):
        with wavetank.TrustEnv(overrides=COMMITTEE_OVERRIDES) as env:
            env.reset()
            pid = env.pid
            os.kill(pid, signal.SIGKILL)
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
            self.assertRaisesRegex(wavetank.ProcessError, "killed by signal 9", env.step, 0)
            self.assert_process_is_gone(pid)

    def test_unreferenced_environment_ends_process(self):
        env = wavetank.TrustEnv(overrides=COMMITTEE_OVERRIDES)
        env.reset()
        pid = env.pid
        del env
        self.assert_process_is_gone(pid)

    def start_long_step(self):
        """Return a client that is within a step and has a forked child, and a descriptor that is readable once its server exits."""
        if not hasattr(os, "pidfd_open"):
            self.skipTest("requires Linux")
        arguments = [sys.executable, "-c", LONG_STEP_SCRIPT]
        client = self.enterContext(subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        self.addCleanup(client.kill)
        server_descriptor = os.pidfd_open(int(client.stdout.readline()))
        self.addCleanup(os.close, server_descriptor)
        self.assertEqual(client.stdout.readline(), "stepping\n")
        return client, server_descriptor

    def test_server_exits_within_step_when_client_is_killed(self):
        client, server_descriptor = self.start_long_step()
        client.kill()
        self.assertEqual(select.select([server_descriptor], [], [], EXIT_TIMEOUT_SECONDS)[0], [server_descriptor])

    def test_interrupted_step_ends_server(self):
        client, server_descriptor = self.start_long_step()
        client.send_signal(signal.SIGINT)
        self.assertEqual(client.stdout.readline(), "pid None\n")
        self.assertEqual(select.select([server_descriptor], [], [], 0)[0], [server_descriptor])
