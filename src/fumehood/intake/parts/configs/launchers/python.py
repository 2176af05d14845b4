"""uv, its rivals, and the interpreters that they lead to."""

import re

from fumehood.intake.ecosystems.package_sources.commands import read_options
from fumehood.intake.parts.configs.command_line import is_shell_script, program_name
from fumehood.intake.parts.configs.launchers.launch import (
    FOLDER_OPTIONS,
    INDEX_OPTIONS,
    LOCAL,
    Launch,
    not_in_a_registry,
    take_options,
)

_UV_OPTIONS = (
    *("--with", "-w", "--from", "--spec", "--project", "--python", "-p", "--extra", "--env-file", "--group"),
    *("--with-requirements", "--with-editable", "--package", "--prerelease", "--cache-dir", "--python-preference"),
    *("--index-strategy", "--link-mode", "--exclude-newer", "--refresh-package", "--reinstall-package", "--pip-args"),
    *("--overrides", "--override", "--build-constraints", "-b", "--allow-insecure-host", "--constraint"),
    *("--constraints", "-c", "--config-file", "--color", "--resolution", *INDEX_OPTIONS, *FOLDER_OPTIONS),
)
_INTERPRETER_OPTIONS = ("-r", "--require", "--import", "--loader", "--env-file", "--conditions", "-X", "-W")
_INLINE_CODE = ("-c", "-e", "--eval", "-p", "--print")


def python_runner(launch: Launch) -> None:
    runner, words = launch.words[0], launch.words
    verbs = take_options(launch, _UV_OPTIONS, ("run", "tool") if runner != "uvx" else ())
    launch.installer, launch.is_tool = "pypi", runner in ("uvx", "pipx") or "tool" in verbs
    launch.options += (one for value in launch.values("--pip-args") for one in read_options(value.split())[0])
    extras = (one for value in launch.values("--with", "-w") for one in re.split(r",(?=[A-Za-z])(?![^\[]*\])", value))
    launch.python += extras
    launch.replaced += launch.values("--python", "-p")
    launch.project = next(iter(launch.values("--project", "--with-editable")), "")
    if words and launch.is_tool and not words[0].endswith(".py"):
        spec = next(iter(launch.values("--from", "--spec")), words[0])
        words[0] = re.split(r"[@=\[<>~!]", words[0].rpartition("/")[2])[0]
        if LOCAL.match(spec):
            launch.project = re.sub(r"\[[^\[]*\]$", "", spec)
        elif "://" in spec:
            launch.skipped = not_in_a_registry(re.sub(r"^[\w.\[\]-]+ *@ *", "", spec))
        else:
            launch.python.append(re.sub(r"@(?=\d)", "==", spec.removesuffix("@latest")))
            launch.fetched = spec
    elif launch.values("-m", "--module"):
        words[:0] = ["python3", "-m"]
    elif words and words[0].endswith(".py"):
        words.insert(0, "python3")
    elif words and not program_name(words[0]).startswith("python"):
        launch.project = launch.project or "."
    if words and re.fullmatch(r"python[\d.]*", program_name(words[0])):
        launch.replaced.append(words[0])
        words[0] = "python3"
        interpreter(launch)


def interpreter(launch: Launch) -> None:
    words = launch.words
    if words[0] == "python3" and words[1:] and re.fullmatch(r"-(?:3[\d.-]*|V:.*)", words[1]):
        del words[1]  # Windows' launcher takes a version.
    if is_shell_script(words):
        return
    for at, word in enumerate(words[1:], 1):
        if word in _INLINE_CODE and not words[0].endswith("sh"):
            return
        if word == "-m" and words[0] == "python3" and words[at + 1 :]:
            launch.module = words[at + 1]
            if launch.module in ("uv", "pipx"):
                del words[: at + 1]
                launch.module = ""
                python_runner(launch)
            return
        if not word.startswith("-") and words[at - 1] not in _INTERPRETER_OPTIONS:
            launch.script = at
            return
