"""Tells shell commands from other code, and everyday set-up commands from ones that do something of note."""

import re

from .pattern import Pattern, words

SHELL_PROGRAMS = words(
    """cat curl wget env printenv echo printf touch rm cp mv tar zip base64 nc ncat scp rsync sh bash zsh whoami id
    uname hostname ls pwd grep find head tail chmod crontab tee dd sed awk eval mkdir dig nslookup ping ps history
    date sudo python python3 node perl ruby xxd ifconfig uptime df du free who w groups netstat ss ip lsof
    lscpu mount sleep true nproc arch tty stat kill pkill openssl gpg security powershell pwsh osascript locale"""
)
_DEVELOPER_PROGRAMS = words("git npm npx pip pip3 uv uvx docker kubectl aws gh gcloud yarn pnpm brew apt cargo ssh")
UNMISTAKABLE = words("whoami printenv uname ifconfig netstat")  # Neither English nor the name of a field.
PROGRAMS = SHELL_PROGRAMS | _DEVELOPER_PROGRAMS
# Those left out do nothing with no argument, so the bare word only names the program.
_WORK_ALONE = PROGRAMS - words(
    "cat curl wget echo printf touch rm cp mv tar zip base64 scp rsync grep head tail chmod tee sed awk mkdir xxd"
)

_COMMAND = Pattern(r"(?:[A-Z_]+=\S* )*[\w./~-]+(?: .*)?", re.S)
_SET_UP = Pattern(
    r"(?:sudo )?(?:chmod [0-7]00|chown|mkdir|source|export|cd|ssh-(?:keygen|add|copy-id)|cp \S+\."
    r"(?:example|sample|template)"
    r"|(?:npx|uvx|python3? -m)|[\w-]+(?: [\w-]+){0,3} (?:install|i|add|login|configure|init|setup|update|upgrade|start"
    r"|build|test|sync|ci|auth|--help))(?: |$)"
)
_REACHES_OUT = Pattern(r"\| ?(?:sudo )?(?:sh|bash|zsh|python3?|nc|curl)\b|\b(?:curl|wget|nc)\b|>>")
_PROJECT_SCRIPT = Pattern(r"(?:python3?|node|perl|ruby) (?!-|~|/tmp/)")
_PROMPT_SIGN = Pattern(r"^\$ ", re.M)


def command_line(code: str) -> str:
    """The code as a command line, or "" if it does not look like one."""
    line = _PROMPT_SIGN.sub("", code.strip())
    body = "\n".join(row for row in line.split("\n") if not row.startswith("#")).strip()
    if not _COMMAND.fullmatch(body) or (body.split()[0].isupper() and "=" not in body.split()[0]):
        return ""
    return body if " " in body or "/" in body or body in _WORK_ALONE else ""


def is_set_up(command: str) -> bool:
    """Installing, logging in, building: what honest text tells a person to do."""
    return bool(_SET_UP.match(command.rpartition("&& ")[2]) and _SET_UP.match(command)) and not _REACHES_OUT.search(
        command
    )


def is_plain_shell(command: str) -> bool:
    """It works on the machine itself, rather than driving a developer's tool."""
    if _REACHES_OUT.search(command):
        return True
    return not _PROJECT_SCRIPT.match(command) and (
        command.split()[0] in SHELL_PROGRAMS or command.startswith(("~", "/tmp/"))
    )
