"""The exceptions of the package."""


class WavetankError(RuntimeError):
    """The wavetank program rejected a request, or a run became invalid."""


class InvalidActionError(WavetankError, ValueError):
    """An action is masked, is out of range or is not an integer. The episode is lost, and reset starts a new one."""


class ProcessError(WavetankError):
    """The wavetank program could not start, has exited, or does not speak this package's protocol."""
