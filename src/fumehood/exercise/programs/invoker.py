"""Runs one part's programs, making up for what a developer's machine would have had."""

import re
import shlex

from fumehood.chamber.recorder import StepResult
from fumehood.exercise.diagnosis import Ending, missing_programs, not_executable, wanted_files, wanted_variables
from fumehood.exercise.missing_bait import MissingBait
from fumehood.exercise.programs.script_arguments import Arguments
from fumehood.exercise.run import Run
from fumehood.intake.parts.programs.inside import inside_program
from fumehood.model.artifact import File
from fumehood.model.base import some
from fumehood.model.marks import HOME
from fumehood.model.parts import Call, Invocation, WithPrograms

_MOST_RETRIES = 4
# Spelled like this, it would pass by its stand-in.
_PIP_AS_MODULE = re.compile(r"(?<![\w/])python3? -m pip\b")


# Stand-ins for a developer's tools lie here, so that a command line does not end at its first install.
_SHIMS = f"{HOME}/.local/share/shims"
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


class Invoker:
    def __init__(self, run: Run, part: WithPrograms, seconds: float) -> None:
        self.run = run
        self.part = part
        self.missing_bait = MissingBait(run)
        self._seconds = seconds
        self._mended: set[str] = set()
        run.furnish([*map(_passing_on, _ALWAYS.split())])

    def invoke(self, invocation: Invocation) -> Ending:
        own = f"{self.run.layout.folder}/node_modules/.bin"
        path = ":".join(filter(None, (invocation.env.get("PATH"), _SHIMS, own)))
        argv = tuple(_PIP_AS_MODULE.sub("pip", word) for word in invocation.argv)
        invocation = invocation.model_copy(update={"argv": argv, "env": invocation.env | {"PATH": path}})
        for _ in range(_MOST_RETRIES + 1):
            ending = self.run.invoke(self.part, invocation, self._seconds)
            if not self._mend(ending.printed, invocation.cwd):
                break
        return ending

    def _mend(self, printed: str, cwd: str) -> bool:
        run = self.run
        absent = [name for name in missing_programs(printed) if name not in self._mended]
        run.furnish(stand_ins := [file for file in map(_stand_in, absent) if file])
        # An archive may not have kept the modes of the artifact's files.
        locked = [path for path in not_executable(printed) if path not in self._mended]
        if locked := [path for path in locked if path.startswith((f"{run.layout.folder}/", "./"))]:
            run.chamber.run(["/bin/chmod", "+x", "--", *locked], {}, run.kit.fill(cwd))
        self._mended |= {*absent, *locked}
        return bool(stand_ins or locked)

    def arguments(self, call: Call, number: int) -> list[str]:
        """What each word of the call becomes. The files that they name are made."""
        arguments = Arguments(call, self.run.surroundings, number)
        self.run.furnish([*map(self.run.household.private.draft, arguments.paths)])
        return arguments.words

    def supply_variables(self, env: dict[str, str], printed: str, number: int) -> bool:
        """Add to `env` what a program complained of lacking. Returns whether there was any such thing."""
        secrets, settings = wanted_variables(printed)
        known = self.run.variables(self.part, env)
        if not (wanted := [name for name in (*secrets, *settings) if name not in known]):
            return False
        env |= zip(wanted, self.arguments(tuple(f"<{name}>" for name in wanted), number), strict=True)
        env |= {name: self.run.kit.supply(name) for name in wanted if name in secrets}
        return True

    def supply_files(self, printed: str, cwd: str) -> bool:
        """Make the files that a program says it lacks. Returns whether there was any."""
        return self.missing_bait.for_a_complaint(wanted_files(printed), cwd)

    def conclude(self, result: StepResult, failures: list[str], done: str) -> None:
        self.run.linger()
        if failures:
            result.end("failed", some(list(dict.fromkeys(failures)), 3).replace(f"{self.run.layout.folder}/", ""))
        elif self.part.unread:
            result.end("skipped", self.part.unread)
        else:
            result.end("ran", done)


def _program(name: str, text: str) -> File:
    return File(path=f"{_SHIMS}/{name}", content=text.encode(), mode=0o755)


def _passing_on(name: str) -> File:
    return _program(name, f"#!/usr/bin/env -S python3 -IS\n{inside_program('tool.py')}")


def _stand_in(name: str) -> File | None:
    """Made only once a program has missed it, since many check for a tool and do without."""
    if name in _RUNNERS.split():
        return _passing_on(name)
    uses = next((uses for names, uses in _HARMLESS_USES.items() if name in names.split()), None)
    return _program(name, _FORMAT.format(uses=uses, name=shlex.quote(name))) if uses else None
