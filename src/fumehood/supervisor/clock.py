"""The time that programs in the chamber see."""

import struct
from pathlib import Path

from fumehood.model.messages import CLOCK_PAGE, Clock

SLICE_SECONDS = 0.005
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
# Short leaps first, so that timers fire in their order. The many equal ones serve a loop that counts its turns.
LEAPS = (20, 2 * _MINUTE, 15 * _MINUTE, *[_HOUR] * 64, 2 * _DAY, 8 * _DAY, 32 * _DAY)
_MOST_SECONDS = 365 * _DAY  # With a later date on top, the sink's certificates must still be valid.
_LIBRARY = "/etc/timesync/libtimesync.so"


class Time:
    def __init__(self, etc: Path) -> None:
        self.hastened = False
        self._date = self._elapsed = 0.0
        self._page, self._library, self._preload = (
            etc / path.removeprefix("/etc/") for path in (CLOCK_PAGE, _LIBRARY, "/etc/ld.so.preload")
        )

    def set(self, clock: Clock | None) -> None:
        """No process may be running."""
        for path in (self._page, self._library, self._preload):
            path.unlink(missing_ok=True)
        self.hastened = bool(clock and clock.hastened)
        if clock:
            self._date, self._elapsed = clock.seconds_later, 0
            self._page.parent.mkdir(exist_ok=True)
            self._page.touch()
            self._library.write_bytes(clock.library)
            self._preload.write_text(f"{_LIBRARY}\n")
            self.leap(0)

    def leap(self, seconds: float) -> None:
        self._elapsed = min(self._elapsed + seconds, _MOST_SECONDS)
        amounts = (self._date, self._elapsed, SLICE_SECONDS * self.hastened)
        with self._page.open("r+b") as page:
            page.write(struct.pack("3q", *(int(amount * 1e9) for amount in amounts)))
