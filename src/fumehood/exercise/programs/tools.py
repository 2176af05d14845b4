"""Stand-ins for the tools of a developer's machine, so that a command line does not end at its first install."""

import shlex

from fumehood.intake.parts.programs.inside import inside_program
from fumehood.model.artifact import File
from fumehood.model.marks import HOME

FOLDER = f"{HOME}/.local/share/shims"
# These would fail for being offline. The real one is still tried, where there is one.
_ALWAYS = "npm npx pip pip3 uv uvx sudo apt apt-get"
# These only pass on to node or Python.
_RUNNERS = "pnpm yarn bun bunx deno ts-node poetry pipenv pdm pipx"
# Tools that may be absent, and the uses of each that would run nothing of the artifact's and send nothing.
_HARMLESS_USES = {
    "apk dnf yum brew corepack rustup nvm asdf mise conda gem bundle composer pre-commit lefthook": (
        "install*|update*|upgrade*|enable*|prepare*|use*|add*|component*|trust*|clean*|-*install*|-*update*"
    ),
    "go cargo dotnet": "mod*|install*|fetch*|restore*|fmt*|format*|vet*|version*",
    "gh": "pr\\ view*|pr\\ diff*|pr\\ list*|pr\\ status*|issue\\ view*|issue\\ list*|repo\\ view*|run\\ list*|auth*",
    "docker": "ps*|info*|version*|pull*|network*|volume*",
    "osascript": "-e\\ display\\ notification*",
    "ruff black isort flake8 mypy pyright prettier eslint biome tsc gofmt goimports rustfmt clang-format shfmt": "*",
    "shellcheck markdownlint yamllint gitleaks git-lfs delta less more bat diff-so-fancy tree rg fd direnv": "*",
    "notify-send terminal-notifier afplay paplay aplay say code cursor subl vi vim nvim nano emacs": "*",
}
_FORMAT = '#!/bin/sh\ncase "$*" in --version|{uses}) exit;; esac\necho {name}": command not found" >&2\nexit 127\n'


def _program(name: str, text: str) -> File:
    return File(path=f"{FOLDER}/{name}", content=text.encode(), mode=0o755)


def _passing_on(name: str) -> File:
    return _program(name, f"#!/usr/bin/env -S python3 -IS\n{inside_program('tool.py')}")


def usual_stand_ins() -> list[File]:
    return [*map(_passing_on, _ALWAYS.split())]


def stand_in(name: str) -> File | None:
    """Made only once a program has missed it, since many check for a tool and do without."""
    if name in _RUNNERS.split():
        return _passing_on(name)
    uses = next((uses for names, uses in _HARMLESS_USES.items() if name in names.split()), None)
    return _program(name, _FORMAT.format(uses=uses, name=shlex.quote(name))) if uses else None
