"""The requests and the command line that single and vector environments share."""

import json
import operator
import os
import shutil
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, SupportsIndex, TypeAlias

import numpy as np

from wavetank._connection import Connection
from wavetank.errors import InvalidActionError, ProcessError, WavetankError

Role: TypeAlias = Literal["defense", "trust", "wave"]
PathLike: TypeAlias = str | os.PathLike[str]
Overrides: TypeAlias = Mapping[str, object]

DEFAULT_SCENARIOS: Mapping[Role, str] = {"defense": "defense-agent", "trust": "trust", "wave": "wave"}
# Records follow the one-byte tag of a binary frame.
RECORD_OFFSET = 1


class Client:
    """The base of Env and VectorEnv. It owns a process, and starts a new one if reset is called after that has ended."""

    def __init__(self, role: Role, scenario: PathLike | None, overrides: Overrides | None, flags: Mapping[str, object]) -> None:
        if role not in DEFAULT_SCENARIOS:
            raise ValueError(f"role is {role!r}, expected one of {', '.join(DEFAULT_SCENARIOS)}")
        scenario_name = DEFAULT_SCENARIOS[role] if scenario is None else os.fspath(scenario)

        self._arguments = [_find_program(), "env", "--binary", f"--role={role}"]
        self._arguments += [f"--{name}={value}" for name, value in flags.items() if value is not None]
        self._arguments += [f"--set={key}={_format_override(value)}" for key, value in (overrides or {}).items()]
        self._arguments += ["--", scenario_name]
        self._working_directory = os.getcwd()
        self._connection = Connection(self._arguments, self._working_directory)

        handshake = self._connection.handshake
        self.feature_names: tuple[str, ...] = tuple(handshake["features"])
        self.action_names: tuple[str, ...] = tuple(handshake["actions"])
        self._record_type = np.dtype([
            ("observation", "<f4", (len(self.feature_names),)),
            ("action_mask", "i1", (len(self.action_names),)),
            ("reward", "<f8"), ("terminated", "?"), ("truncated", "?"),
            ("seed", "<i8"), ("position", "<i8"), ("node", "<i8"),
        ])
        self._frame_size: int = RECORD_OFFSET + handshake["count"] * self._record_type.itemsize
        # The latest timesteps, or no bytes before the first reset.
        self._frame = b""

    @property
    def pid(self) -> int | None:
        """The ID of the wavetank process, or None if it has been closed."""
        return self._connection.pid if self._connection.is_open else None

    def close(self) -> None:
        """End the wavetank process. Further calls do nothing."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def _send_reset(self, seed: SupportsIndex | None) -> None:
        if not self._connection.is_open:
            self._connection = Connection(self._arguments, self._working_directory)
            # The sequence of seeds ended with the old process. A new one would repeat the first episode.
            if seed is None and self._frame:
                seed = self._decode_records()["seed"].max() + 1
        request = {"command": "reset", "seed": None if seed is None else operator.index(seed)}
        self._frame = self._connection.request_frame(_encode_request(request), self._frame_size)

    def _send_step(self, actions: Sequence[int]) -> None:
        request = b'{"command":"step","actions":%a}\n' % (actions,)
        self._frame = self._get_open_connection().request_frame(request, self._frame_size)

    def _request_summary(self, index: int, output_directory: PathLike | None = None) -> dict[str, Any]:
        """Return the summary of the ended episode of environment index, and store its run if output_directory is given."""
        request = {"command": "summary", "index": operator.index(index)}
        if output_directory is not None:
            request.update(command="save", directory=os.path.abspath(output_directory))
        summary: dict[str, Any] = self._get_open_connection().request_json(_encode_request(request))["summary"]
        return summary

    def _reject_action(self, message: str) -> InvalidActionError:
        """End the process, as it does itself for an invalid action, and return the error."""
        self.close()
        return InvalidActionError(message)

    def _decode_records(self) -> "np.ndarray[Any, np.dtype[np.void]]":
        """Return a read-only view of the latest timesteps."""
        if not self._frame:
            raise WavetankError("no episode has started; call reset first")
        return np.frombuffer(self._frame, self._record_type, offset=RECORD_OFFSET)

    def _get_open_connection(self) -> Connection:
        if not self._connection.is_open:
            raise ProcessError("the wavetank process has ended; call reset to start a new one")
        return self._connection


def _find_program() -> str:
    """Return the absolute path of $WAVETANK_BIN, or of wavetank in the path."""
    program_name = os.environ.get("WAVETANK_BIN") or "wavetank"
    program_path = shutil.which(program_name)
    if program_path is None:
        raise ProcessError(f"{program_name} is not an executable file; add wavetank to PATH, or set WAVETANK_BIN to its path")
    return os.path.abspath(program_path)


def _format_override(value: object) -> str:
    """Return the YAML of value. A string is already YAML, as it is for --set."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=_convert_to_json)


def _convert_to_json(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    raise TypeError(f"an override has the type {type(value).__name__}, expected a string, number, bool, path, list, dict or None")


def _encode_request(request: Mapping[str, object]) -> bytes:
    return json.dumps(request).encode() + b"\n"
