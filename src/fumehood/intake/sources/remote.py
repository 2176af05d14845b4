"""What a URL leads to."""

import contextlib

from fumehood.intake.sources.addresses import MARKDOWN_ENDING, Address, Repository
from fumehood.intake.sources.archives import copy_archive
from fumehood.intake.sources.copy import Copy, make_copy
from fumehood.intake.sources.entries import text_entry
from fumehood.intake.sources.git import copy_repository
from fumehood.intake.sources.members import is_archive
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.errors import InputError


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
    from fumehood.intake.sources.download import download  # httpx is slow to import.

    with download(address, supply) as file:
        content = file.read(limits.MANIFEST_BYTES + 1)
        if is_archive(content):
            return copy_archive(file, address.name, supply)
    if len(content) > limits.MANIFEST_BYTES:
        raise InputError(f"{address.shown} is too large for a skill: check the address")
    name = MARKDOWN_ENDING.sub("", address.name)
    return make_copy([text_entry("SKILL.md", content)], name=name, label=name, origin="file", supply=supply)
