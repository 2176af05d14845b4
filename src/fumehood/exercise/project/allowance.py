"""The time that one step of a project may take."""

from fumehood.exercise.run import Run

_PROGRAMS_WORTH = 6
_SHARE_OF_THE_REST = 0.6


class Allowance:
    """That of several short programs, but never so much that nothing is left for the steps after it."""

    def __init__(self, run: Run, call_seconds: float) -> None:
        self._deadline = run.chamber.deadline
        self.seconds = min(call_seconds * _PROGRAMS_WORTH, self._deadline.left * _SHARE_OF_THE_REST)
        self._end = self._deadline.elapsed + self.seconds

    @property
    def left(self) -> float:
        return self._end - self._deadline.elapsed
