"""The host's end of the relay. It reaches only the configured registries, and adds their credentials itself."""

from concurrent.futures import ThreadPoolExecutor
from typing import Self

from fumehood.chamber.connection import Chamber
from fumehood.intake.ecosystems.registries import Registry
from fumehood.model.errors import CancelledError, DiskError, FumehoodError, RegistryError
from fumehood.model.messages import RelayReply, RelayRequest

_PARALLEL_DOWNLOADS = 12
_PASSED_ON = (RegistryError, DiskError, CancelledError)


class Relay:
    def __init__(self, chamber: Chamber, registry: Registry) -> None:
        self._chamber = chamber
        self._registry = registry
        self._pool = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
        self.failure: FumehoodError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def __call__(self, request: RelayRequest) -> None:
        self._pool.submit(self._answer, request)

    def _answer(self, request: RelayRequest) -> None:
        status, content_type, body = 404, "text/plain", b""
        try:
            if found := self._registry.get(request.path):
                status, (content_type, body) = 200, found
        except Exception as error:  # Whatever went wrong, the package manager must get an answer.
            self.failure = error if isinstance(error, _PASSED_ON) else RegistryError(f"{request.path}: {error!r}")
            status = 424  # Not a 5xx, which it would spend a minute retrying.
        self._chamber.send(RelayReply(id=request.id, status=status, content_type=content_type, body=body))
