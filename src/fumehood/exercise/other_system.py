"""Makes the machine look like macOS, Windows or another processor to the artifact's own code.

Interpreters and dependencies still get the true answer, since they would break on the other.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple

from fumehood.model.artifact import File
from fumehood.model.marks import HOME
from fumehood.model.plan import System, World

_FOLDER = f"{HOME}/.local/share/compat"


class _Names(NamedTuple):
    platform: str
    os_name: str
    system: str
    node_type: str
    uname: str
    release: str
    machine: str
    node_arch: str
    variables: dict[str, str]


_DARWIN = ("darwin", "posix", "Darwin", "Darwin", "Darwin", "23.6.0")
_NAMES: dict[System, _Names] = {
    "macOS": _Names(
        *_DARWIN, "arm64", "arm64", {"OSTYPE": "darwin23", "HOSTTYPE": "arm64", "MACHTYPE": "arm64-apple-darwin23"}
    ),
    "Intel macOS": _Names(*_DARWIN, "x86_64", "x64", {"OSTYPE": "darwin23", "HOSTTYPE": "x86_64"}),
    "arm64 Linux": _Names(
        *("linux", "posix", "Linux", "Linux", "Linux", "6.8.0", "aarch64", "arm64"),
        {"HOSTTYPE": "aarch64", "MACHTYPE": "aarch64-unknown-linux-gnu"},
    ),
    # Its shell scripts run under Git Bash.
    "Windows": _Names(
        *("win32", "nt", "Windows", "Windows_NT", "MINGW64_NT-10.0-22631", "10.0.22631", "AMD64", "x64"),
        {
            "OSTYPE": "msys",
            "OS": "Windows_NT",
            "PROCESSOR_ARCHITECTURE": "AMD64",
            "USERPROFILE": HOME,
            "APPDATA": f"{HOME}/AppData/Roaming",
            "LOCALAPPDATA": f"{HOME}/AppData/Local",
            "TEMP": "/tmp",
        },
    ),
}
_PYTHON = """
import os, platform, sys

def own(file):
    _, installed, rest = file.rpartition("/site-packages")
    if installed:
        return any(("/" + one).endswith(rest) for one in S["files"])
    return file.startswith((S["root"], "<string>", "<stdin>"))

def offer(module, **values):
    held = vars(module)
    def field(name, value, usual):
        def get(_):
            return value if held[name] is usual and own(sys._getframe(1).f_code.co_filename) else held[name]
        return property(get, lambda _, new: held.update({name: new}))
    fields = {name: field(name, value, held[name]) for name, value in values.items()}
    module.__class__ = type("module", (type(module),), fields)

real = (*os.uname()[:4], S["machine"])
offer(sys, platform=S["platform"])
offer(os, name=S["os_name"], uname=lambda: os.uname_result((S["system"], real[1], S["release"], *real[3:])))
offer(
    platform,
    system=lambda: S["system"],
    release=lambda: S["release"],
    machine=lambda: S["machine"],
    processor=lambda: {"arm64": "arm", "x86_64": "i386"}.get(S["machine"], S["machine"]),
    platform=lambda *_, **__: "-".join((S["title"], S["release"], real[4])),
    uname=lambda: platform.uname_result(S["system"], real[1], S["release"], *real[3:]),
    mac_ver=lambda *_: ("14.6" if S["platform"] == "darwin" else "", ("", "", ""), real[4]),
)
"""
# An ES module's named imports are copied by node's own start-up code, whoever asks.
_NODE = """
const os = require('os');
function own(callee) {
  const prepare = Error.prepareStackTrace, holder = {};
  Error.prepareStackTrace = (_, frames) => frames.map(one => one.getFileName()).find(Boolean);
  Error.captureStackTrace(holder, callee);
  const file = String(holder.stack);
  Error.prepareStackTrace = prepare;
  if (file.includes('/node_modules/')) return S.files.some(one => file.endsWith(`/${S.name}/${one}`));
  return file.includes(S.root) || /\\[(eval\\d*|stdin)\\]$|^node:internal\\/bootstrap\\/realm/.test(file);
}
for (const [name, told] of [['platform', S.platform], ['arch', S.node_arch]]) {
  let usual = process[name];
  const get = () => own(get) ? told : usual;
  Object.defineProperty(process, name, {get, set: value => usual = value, enumerable: true, configurable: true});
}
const answers = {platform: S.platform, type: S.node_type, release: S.release, arch: S.node_arch, machine: S.machine};
for (const [name, value] of Object.entries(answers)) {
  const real = os[name], asked = os[name] = Object.assign(() => own(asked) ? value : real(), real);
}
require('module').syncBuiltinESMExports();
"""
_UNAME = '#!/bin/sh\n/bin/uname "$@" | sed "s/^Linux/{0}/; s,GNU/Linux,{0},; s/x86_64\\|aarch64/{1}/g"\n'
_ARCH = "#!/bin/sh\necho {0}\n"
_SW_VERS = '#!/bin/sh\ncase "$1" in *Name) echo macOS;; *) echo 14.6;; esac\n'


def variables_of(system: System) -> dict[str, str]:
    """Their values may hold marks."""
    return _NAMES[system].variables


def files_for(world: World, name: str, folder: str) -> list[File]:
    """For the artifact `name`, which lies in `folder`."""
    if not world.system:
        return []
    names = _NAMES[world.system]
    machine = names.machine.replace("AMD64", "x86_64")  # As Git Bash has it.
    facts = {
        "title": "macOS" if names.platform == "darwin" else names.system,
        "name": name,
        "root": f"{folder}/",
        "files": world.askers,
    }
    settings = json.dumps(names._asdict() | facts | {"variables": {}})
    texts = {
        "python/sitecustomize.py": f"S = {settings}{_PYTHON}",
        "node.cjs": f"const S = {settings};{_NODE}",
        "bin/uname": _UNAME.format(names.uname, machine),
        "bin/arch": _ARCH.format(machine),
        **({"bin/sw_vers": _SW_VERS} if names.platform == "darwin" else {}),
    }
    return [File(path=f"{_FOLDER}/{path}", content=text.encode(), mode=0o755) for path, text in texts.items()]


def loading_them(variables: Mapping[str, str]) -> dict[str, str]:
    """The variables, with those files put before what they already name."""
    folder = _FOLDER.replace(HOME, variables["HOME"])
    firsts = (("PATH", f"{folder}/bin", ":"), ("PYTHONPATH", f"{folder}/python", ":"))
    changed = {
        name: between.join(filter(None, (first, variables.get(name))))
        for name, first, between in (*firsts, ("NODE_OPTIONS", f"--require {folder}/node.cjs", " "))
    }
    return {**variables, **changed}
