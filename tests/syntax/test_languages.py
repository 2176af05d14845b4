import pytest

from fumehood.model.artifact import File
from fumehood.syntax.languages import language_of


@pytest.mark.parametrize(
    ("path", "content", "language"),
    [
        ("a.py", b"#!/bin/sh", "python"),
        ("a.mjs", b"", "javascript"),
        ("a.jsx", b"", "javascript"),
        ("a.cts", b"", "typescript"),
        ("a.tsx", b"", "tsx"),
        ("a.zsh", b"", "shell"),
        ("a", b"#!/usr/bin/env node", "javascript"),
        ("a", b"#!/usr/bin/python3", "python"),
        ("a.d.ts", b"", None),
        ("a", b"#!/usr/bin/perl", None),
    ],
)
def test_the_name_decides_and_then_the_first_line(path, content, language):
    assert language_of(File(path=path, content=content)) == language
