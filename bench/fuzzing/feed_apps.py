"""Harnesses for the files that a user hands to a front end."""

from pathlib import Path

from fumehood.apps.batch.listing import read_list
from fumehood.apps.ci.accept import parse_acceptances


def batch_list(data: bytes) -> None:
    (path := Path.cwd() / ("list.txt", "list.csv")[len(data) % 2]).write_bytes(data)
    read_list(path)


def accept_file(data: bytes) -> None:
    for one in parse_acceptances(data, "accept.toml"):
        one.model_dump_json()
