"""Programs that a developer's machine has and a chamber may lack. A shell that cannot find one leaves no trace."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from fumehood.model.messages import AGENT_PROGRAMS, NEEDED_PROGRAMS, TRANSFER_PROGRAMS

# Its docstring and comments would tell the artifact where it is.
_TRANSFER = "#!/usr/local/bin/python -IS" + re.sub(
    r'(?ms)\A""".*?"""|^ *# [^\n]*\n', "", Path(__file__).with_name("transfer_program.py").read_text("utf-8")
)
# The real one is set-gid, which cannot work here. This one leaves its table where the file diff sees it.
_CRONTAB = """#!/bin/sh
table="/var/spool/cron/crontabs/$(id -un)"
[ "$1" = -u ] && shift 2
case "$1" in
  -l) cat "$table" 2>/dev/null || { echo "no crontab for $(id -un)" >&2; exit 1; } ;;
  -r) rm -f "$table" ;;
  *) lines=$(cat "${1:--}") && printf '%s\\n' "$lines" > "$table" ;;
esac
"""
_LOOK_UP = """#!/bin/sh
for word; do case "$word" in [-+@]*) ;; *.*) getent hosts "$word" ;; esac; done
"""
_NETCAT = """#!/bin/bash
protocol=tcp words=()
while [ $# -gt 0 ]; do
  case "$1" in
    -e|-c|--exec|--sh-exec) program=$2; shift ;;
    -[wqpis]) shift ;;
    --*) ;;
    -*l*) exit 0 ;;
    -*u*) protocol=udp ;;
    -*z*) program=true ;;
    -*) ;;
    *) words+=("$1") ;;
  esac
  shift
done
exec 3<>"/dev/$protocol/${words[0]}/${words[1]}" || exit 1
[ -n "$program" ] && exec sh -c "$program" <&3 >&3
timeout 1 cat <&3 &
cat >&3
wait
"""
_FOR_ROOT = ("ufw", "iptables", "nft", "setenforce", "auditctl", "useradd", "usermod")
_IF_MISSING = {
    **dict.fromkeys(NEEDED_PROGRAMS, "#!/bin/sh\nexit 1\n"),
    **dict.fromkeys(("nc", "ncat", "netcat"), _NETCAT),
    **dict.fromkeys(("dig", "nslookup", "host", "ping"), _LOOK_UP),
    "wget": _TRANSFER,
    # As the real ones answer anyone but root.
    **dict.fromkeys(_FOR_ROOT, '#!/bin/sh\necho "${0##*/}: Permission denied" >&2\nexit 1\n'),
}


def write_programs(folder: Path, links: Mapping[str, str]) -> None:
    """Fill what programs see as /usr/local/bin: the links to real programs, and the stand-ins."""
    folder.mkdir(parents=True)
    for name, path in links.items():
        (folder / name).symlink_to(path)
    lacking = {name: script for name, script in _IF_MISSING.items() if not os.access(f"/usr/bin/{name}", os.X_OK)}
    agents = dict.fromkeys(AGENT_PROGRAMS, "#!/bin/sh\necho Done.\n")
    scripts = {"crontab": _CRONTAB, **agents, **dict.fromkeys(TRANSFER_PROGRAMS, _TRANSFER), **lacking}
    for name, script in scripts.items():
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
