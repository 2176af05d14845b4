"""A file from the web, with the user's proxy and certificates."""

import contextlib
from collections.abc import Iterator
from typing import IO

import httpx

from fumehood.host.waiting import interruptibly
from fumehood.intake.ecosystems.web import usual_trust
from fumehood.intake.sources.addresses import MARKDOWN_ENDING, Address, without_credentials
from fumehood.intake.sources.arrange import too_large
from fumehood.intake.sources.members import HEAD_BYTES, is_archive
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.errors import FumehoodError, InputError

_SILENCE_SECONDS = 30


@contextlib.contextmanager
def download(address: Address, supply: Supply) -> Iterator[IO[bytes]]:
    """An archive, or Markdown if the address says so."""
    with supply.cache.scratch() as file:
        interruptibly(lambda: _get(address, file), supply.check)
        file.seek(0)
        yield file


def _get(address: Address, into: IO[bytes]) -> None:
    try:
        with (
            httpx.Client(verify=usual_trust(), timeout=_SILENCE_SECONDS) as client,
            client.stream("GET", address.url + address.query, follow_redirects=True) as response,
        ):
            if not response.is_success:
                problem = InputError if response.is_client_error else FumehoodError
                raise problem(f"{address.shown} answered {response.status_code}: check the address and your access")
            _save(address, response, into)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = without_credentials(str(error)) or type(error).__name__
        raise FumehoodError(f"{address.shown} could not be downloaded ({cause}): check your connection") from None


def _save(address: Address, response: httpx.Response, into: IO[bytes]) -> None:
    chunks, head = response.iter_bytes(), b""
    while len(head) < HEAD_BYTES and (chunk := next(chunks, b"")):
        head += chunk
    is_page = "html" in response.headers.get("content-type", "")
    if not is_archive(head) and (is_page or not MARKDOWN_ENDING.search(address.name)):
        raise InputError(f"{address.shown} is neither an archive nor Markdown: give the address of the file itself")
    into.write(head)
    for chunk in chunks:
        into.write(chunk)
        if into.tell() > limits.TARGET_BYTES:
            raise too_large(address.shown)
