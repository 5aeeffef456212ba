"""The child process `wavetank env`, and the framing of its protocol."""

import json
import os
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from typing import IO, Any

from wavetank.errors import InvalidActionError, ProcessError, WavetankError

PROTOCOL_VERSION = 1

_BINARY_FRAME_TAG = 0
_READ_SIZE_BYTES = 1 << 16
# The process exits within a second after its pipes are closed. It is killed after this timeout.
_EXIT_TIMEOUT_SECONDS = 3.0
_MAX_STDERR_BYTES = 8192


class Connection:
    """A running `wavetank env --binary`. It ends on close, a fatal error, an interrupted request, garbage collection or exit."""

    def __init__(self, arguments: Sequence[str], working_directory: str) -> None:
        # Standard error is a file, because a pipe that no thread reads could block the process.
        stderr_file = tempfile.TemporaryFile()
        try:
            # In its own session, the process does not receive a Ctrl-C that the caller handles between two steps.
            self._process = subprocess.Popen(
                arguments, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr_file,
                cwd=working_directory, start_new_session=True,
            )
        except OSError as error:
            stderr_file.close()
            raise ProcessError(f"cannot start {arguments[0]}: {error.strerror}") from error

        assert self._process.stdin is not None and self._process.stdout is not None
        self._input_descriptor = self._process.stdin.fileno()
        self._output_descriptor = self._process.stdout.fileno()
        self._stderr_file = stderr_file
        self._finalizer = weakref.finalize(self, _release_process, self._process, stderr_file)
        self.is_open = True
        _connections.add(self)

        self.handshake = self.request_json(b"")
        version = self.handshake.get("protocol")
        if version != PROTOCOL_VERSION:
            self.close()
            raise ProcessError(f"{arguments[0]} speaks protocol version {version}, but this package needs version {PROTOCOL_VERSION}")

    @property
    def pid(self) -> int:
        return self._process.pid

    def request_frame(self, request: bytes, frame_size: int) -> bytes:
        """Send request, and return the binary frame of frame_size bytes that answers it."""
        response = self._exchange_messages(request, frame_size)
        if response[0] != _BINARY_FRAME_TAG:
            self._decode_json(response)
            raise self._reject_response(response)
        return response

    def request_json(self, request: bytes) -> dict[str, Any]:
        """Send request, which may be empty, and return the next JSON line."""
        return self._decode_json(self._exchange_messages(request, 0))

    def close(self) -> None:
        """End the process and wait for it. Further calls do nothing."""
        self.is_open = False
        self._finalizer()

    def _exchange_messages(self, request: bytes, frame_size: int) -> bytes:
        """Send request, and return a binary frame of frame_size bytes or a line."""
        try:
            while request:
                request = request[os.write(self._input_descriptor, request):]
            response = self._read_chunk()
            if response[0] == _BINARY_FRAME_TAG:
                while len(response) < frame_size:
                    response += self._read_chunk()
            else:
                while not response.endswith(b"\n"):
                    response += self._read_chunk()
            return response
        except (BrokenPipeError, EOFError):
            raise self._describe_exit() from None
        except BaseException:
            # After an exception such as KeyboardInterrupt, the next response would be that of the wrong request.
            self.close()
            raise

    def _read_chunk(self) -> bytes:
        chunk = os.read(self._output_descriptor, _READ_SIZE_BYTES)
        if not chunk:
            raise EOFError
        return chunk

    def _decode_json(self, line: bytes) -> dict[str, Any]:
        """Return the object in line, or raise the error that it reports."""
        try:
            message = json.loads(line)
        except ValueError:
            raise self._reject_response(line) from None
        if not isinstance(message, dict):
            raise self._reject_response(line)
        if "error" not in message:
            return message

        if message.get("fatal"):
            self.close()
        error_type = InvalidActionError if message.get("code") == "invalid_action" else WavetankError
        raise error_type(message["error"])

    def _reject_response(self, response: bytes) -> ProcessError:
        """End the process, and return the error for a response that violates the protocol."""
        self.close()
        return ProcessError(f"wavetank env sent an unexpected response: {response[:200]!r}")

    def _describe_exit(self) -> ProcessError:
        """Wait for a process that has closed a pipe, and return an error with its exit status and its standard error."""
        _stop_process(self._process)
        self._stderr_file.seek(0)
        stderr_text = self._stderr_file.read(_MAX_STDERR_BYTES).decode(errors="replace").strip()
        self.close()

        exit_code = self._process.returncode
        status = f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with code {exit_code}"
        return ProcessError(f"wavetank env {status}: {stderr_text or 'it printed no error'}")

    def detach_after_fork(self) -> None:
        """Close a forked child's copies of the pipes, which would keep the process alive after its owner has died."""
        self._process.returncode = 0  # Only the parent can wait for the process, and this makes close skip that.
        self.close()


def _stop_process(process: "subprocess.Popen[bytes]") -> None:
    """Close the pipes of process, which makes it exit even within a step, and wait for it."""
    for pipe in (process.stdin, process.stdout):
        if pipe is not None:
            pipe.close()
    try:
        process.wait(_EXIT_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _release_process(process: "subprocess.Popen[bytes]", stderr_file: IO[bytes]) -> None:
    stderr_file.close()
    _stop_process(process)


def _detach_connections() -> None:
    for connection in _connections:
        connection.detach_after_fork()


_connections: "weakref.WeakSet[Connection]" = weakref.WeakSet()
os.register_at_fork(after_in_child=_detach_connections)
