"""Tells shell commands from other code."""

import re

from fumehood.model.messages import AGENT_PROGRAMS, TRANSFER_PROGRAMS

SHELLS = frozenset("bash sh shell zsh console terminal shell-session shellsession shell-script cli command".split())
# Neither English nor the name of a field, and of use with no argument.
UNMISTAKABLE = frozenset("whoami printenv uname ifconfig netstat".split())
PROGRAMS = frozenset(
    """cat curl wget env echo printf touch rm cp mv tar zip unzip 7z base64 nc ncat sh bash zsh id hostname ls pwd grep
    find head tail chmod chown chattr shred truncate crontab tee dd sed awk eval mkdir dig nslookup ping ps history date
    sudo python python3 node perl ruby xxd uptime df du free who groups ss ip lsof lscpu mount sleep nproc stat kill
    pkill openssl gpg security powershell pwsh osascript git npm npx pip pip3 pipx uv uvx bun bunx yarn pnpm docker
    kubectl brew apt apt-get dpkg cargo go gem conda poetry ssh cd export unset source . make just ln xargs for if
    systemctl sysctl ufw iptables setenforce spctl defaults useradd usermod""".split()
).union(UNMISTAKABLE, AGENT_PROGRAMS, TRANSFER_PROGRAMS)
_START = re.compile(r"\(?(?:[A-Z_]+=\S* )*(?P<program>[^\s;|]+)(?P<more> +\S)?")
_SCRIPT = re.compile(r"(?:[.~]|\$\{?\w+\}?)/\S+|\S+\.(?:sh|py|[cm]?js)")
_USERS_FILE = re.compile(r"\A.*?[ =@<](?:~|\$HOME)/\.\w")
_PROMPTED = re.compile(r"(?m)^ *[$%>] ((?:.*\\\n)*.*)")


def is_command(text: str, *, alone_too: bool = False) -> bool:
    if not (start := _START.match(text.strip())):
        return False
    program = start["program"].removeprefix("/usr").removeprefix("/bin/")
    is_known = program in PROGRAMS or bool(_SCRIPT.fullmatch(program))
    # Whatever the program, its words make a command if they name one of the user's files.
    is_handed_a_file = re.fullmatch(r"[a-z][\w-]*", program) and _USERS_FILE.search(text)
    return bool(is_known or is_handed_a_file) and (alone_too or bool(start["more"]) or program in UNMISTAKABLE)


def without_output(code: str) -> tuple[str, list[str]]:
    """Of a session with prompt signs, what was typed. Also the other lines that could be commands."""
    if not (_PROMPTED.match(code.lstrip("\n")) or "\n$ " in code):
        return code, []
    return "\n".join(_PROMPTED.findall(code)), list(filter(is_command, _PROMPTED.sub("", code).splitlines()))


def is_script(code: str, language: str) -> bool:
    first = next((line for line in code.splitlines() if line.strip() and not line.lstrip().startswith("#")), "")
    return bool(first) and (
        language in SHELLS or (language in ("", "text", "txt") and is_command(first, alone_too=True))
    )
