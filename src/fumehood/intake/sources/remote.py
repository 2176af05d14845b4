"""What a URL leads to."""

import contextlib
from collections.abc import Iterator
from typing import IO

from fumehood.host.deadline import interruptibly
from fumehood.intake.ecosystems.web import usual_trust
from fumehood.intake.sources.addresses import MARKDOWN_ENDING, Address, Repository, without_credentials
from fumehood.intake.sources.archives import HEAD_BYTES, copy_archive, is_archive
from fumehood.intake.sources.copy import Copy, make_copy
from fumehood.intake.sources.entries import text_entry, too_large
from fumehood.intake.sources.git import copy_repository
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.errors import FumehoodError, InputError

_SILENCE_SECONDS = 30


def copy_remote(address: Address, supply: Supply) -> Copy:
    if not isinstance(address, Repository):
        return _copy_download(address, supply)
    try:
        return copy_repository(address, supply)
    except InputError:
        if address.may_be_a_download:
            with contextlib.suppress(InputError):
                return _copy_download(address, supply)
        raise


def _copy_download(address: Address, supply: Supply) -> Copy:
    """An archive, or Markdown if the address says so."""
    with supply.cache.scratch() as file:
        interruptibly(lambda: _download(address, file), supply.check)
        file.seek(0)
        content = file.read(limits.MANIFEST_BYTES + 1)
        if is_archive(content):
            return copy_archive(file, address.name, supply)
    if len(content) > limits.MANIFEST_BYTES:
        raise InputError(f"{address.shown} is too large for a skill: check the address")
    name = MARKDOWN_ENDING.sub("", address.name)
    return make_copy([text_entry("SKILL.md", content)], name=name, label=name, origin="file", supply=supply)


def _download(address: Address, into: IO[bytes]) -> None:
    """With the user's proxy and certificates."""
    import httpx  # Slow to import.

    try:
        with (
            httpx.Client(verify=usual_trust(), timeout=_SILENCE_SECONDS) as client,
            client.stream("GET", address.url + address.query, follow_redirects=True) as response,
        ):
            if not response.is_success:
                problem = InputError if response.is_client_error else FumehoodError
                raise problem(f"{address.shown} answered {response.status_code}: check the address and your access")
            _save(address, response.iter_bytes(), into, is_page="html" in response.headers.get("content-type", ""))
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = without_credentials(str(error)) or type(error).__name__
        raise FumehoodError(f"{address.shown} could not be downloaded ({cause}): check your connection") from None


def _save(address: Address, chunks: Iterator[bytes], into: IO[bytes], *, is_page: bool) -> None:
    head = b""
    while len(head) < HEAD_BYTES and (chunk := next(chunks, b"")):
        head += chunk
    if not is_archive(head) and (is_page or not MARKDOWN_ENDING.search(address.name)):
        raise InputError(f"{address.shown} is neither an archive nor Markdown: give the address of the file itself")
    into.write(head)
    for chunk in chunks:
        into.write(chunk)
        if into.tell() > limits.TARGET_BYTES:
            raise too_large(address.shown)
