"""The Daytona driver: a chamber in a rented microVM. The modules that need the SDK are imported late."""

import asyncio
import math
import os
import threading
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from fumehood.chamber.daytona.errand import Errand, first_of
from fumehood.chamber.daytona.partition import box_command
from fumehood.chamber.deadline import Deadline
from fumehood.chamber.driver import Check, Link, works
from fumehood.host.extras import has_extra, how_to_install
from fumehood.host.programs import Host
from fumehood.host.waiting import interruptibly
from fumehood.model.errors import ChamberError

if TYPE_CHECKING:
    from daytona import AsyncDaytonaV2Client

KEY_VARIABLE = "DAYTONA_API_KEY"


class Daytona:
    name = "daytona"
    remote = True

    def __init__(self, _host: Host) -> None:
        self._key = os.environ.get(KEY_VARIABLE, "").strip()

    def probe(self) -> list[Check]:
        checks = self._prerequisites()
        if not all(check.ok for check in checks):
            return checks
        from fumehood.chamber.daytona.service import RefusedError

        try:
            self._ask(lambda client: client.current_api_key())
        except RefusedError as refusal:
            return [*checks, Check(name="Daytona", ok=False, detail=refusal.detail, remedy=refusal.remedy)]
        return [*checks, Check(name="Daytona", ok=True, detail="accepts the key")]

    def prepare(self, cancel: threading.Event | None = None) -> None:
        if not works(self):
            return
        from fumehood.chamber.daytona.image import ready_image

        self._ask(ready_image, cancel)

    def start(self, seconds: float) -> Link:
        if failed := next((check for check in self._prerequisites() if not check.ok), None):
            raise ChamberError(f"{failed.detail}; {failed.remedy}")
        from fumehood.chamber.daytona.link import RemoteLink

        seconds = max(seconds, 1)  # To Daytona, no time at all means no limit.
        return RemoteLink(self._key, box_command(seconds), seconds)

    def _prerequisites(self) -> list[Check]:
        sdk = Check(name="Daytona SDK", ok=True, detail="installed")
        if not has_extra("daytona"):
            remedy = how_to_install("daytona")
            sdk = Check(name=sdk.name, ok=False, detail="the Daytona SDK 2 is not installed", remedy=remedy)
        key = Check(name="Daytona key", ok=True, detail=f"{KEY_VARIABLE} is set")
        if not self._key:
            remedy = "set it to a key from Daytona's dashboard"
            key = Check(name=key.name, ok=False, detail=f"{KEY_VARIABLE} is not set", remedy=remedy)
        return [sdk, key]

    def _ask(
        self, request: Callable[["AsyncDaytonaV2Client"], Awaitable[object]], cancel: threading.Event | None = None
    ) -> None:
        from fumehood.chamber.daytona.service import connect

        async def work(stop: asyncio.Event) -> None:
            async with connect(self._key) as client:
                await first_of(request(client), stop.wait())

        errand = Errand(work)
        try:
            interruptibly(errand.result, Deadline(math.inf, cancel).check)
        finally:
            errand.stop()
