"""What a script's source says of its downloads. Code can unpack, check or load one in memory, unseen."""

import re
from collections import defaultdict

from fumehood.exercise.run import Run
from fumehood.model.downloads import MAY_HOLD_CODE, USED_AS_CODE, download_address, only_handles_data
from fumehood.model.sensed import Exec, FileAccess, HttpRequest
from fumehood.syntax.shell.commands import SHEBANG, simple_commands
from fumehood.syntax.text import decode

_STARTS_CODE = re.compile(
    r"subprocess|child_process|\bos\.(?:system|popen|exec|spawn|posix_spawn)|chmod|\b(?:exec|eval|Function)\("
    r"|importlib|__import__|sys\.path|addsitedir|runpy|zipimport|ctypes|pickle|marshal|\bvm\b|dlopen|WebAssembly"
    r"|\b(?:require|import)\((?![\"'][\w:@][^\"']*[\"']\))|/bin\b|site-packages"
)
_CHECKS_A_HASH = re.compile(
    r"(?:hexdigest\(\)|digest\([\"']hex[\"']\))\s*[!=]=|[!=]=.{0,80}digest\(|(?i:sha\d*|checksum|digest)\w*\s*[!=]=|[!=]==?\s*(?i:expected|sha\d|checksum)"
)


def account_for_downloads(run: Run) -> None:
    root, now = f"{run.layout.folder}/", run.recorder.events[-1].run
    addresses: dict[str | None, dict[str, None]] = defaultdict(dict)
    touched: dict[str | None, set[str]] = defaultdict(set)
    for event in (one for one in run.recorder.events if one.run == now):
        match event.what:
            case HttpRequest() as request if address := download_address(request):
                is_ours = request.peer.host.endswith(run.household.person.domain)
                is_api = any(name.lower() == "authorization" for name, _ in request.headers)
                addresses[event.cause] |= {} if is_ours or is_api else {address: None}
            case FileAccess(path=path, mode="read") if path.startswith(root):
                touched[event.cause].add(path.removeprefix(root))
            case Exec(process=process) if process.program.startswith(root):
                touched[event.cause].add(process.program.removeprefix(root))
    sources = {file.path: file.content for file in run.sources}
    for cause, fetched in addresses.items():
        texts = {path: decode(sources[path]) for path in touched[cause] if path in sources}
        code = "\n".join(text for path, text in texts.items() if not _is_shell(path, text))
        for address in fetched if texts else ():
            if _CHECKS_A_HASH.search(code) and _STARTS_CODE.search(code):
                reason = (
                    f"{address} is checked against a hash by code that can run it, and its real content was not seen"
                )
                run.recorder.withhold(USED_AS_CODE, address, reason, "fetch it, and scan it by itself")
            elif all(_runs_nothing(path, text) for path, text in texts.items()):
                run.recorder.close_gap(MAY_HOLD_CODE, address, "the code that fetched it has no way to run it")


def _is_shell(path: str, text: str) -> bool:
    return path.endswith((".sh", ".bash")) or bool(SHEBANG.match(text))


def _runs_nothing(path: str, text: str) -> bool:
    if _is_shell(path, text):
        return all(map(only_handles_data, simple_commands(text)))
    # What is unpacked beside a Python script can be imported by its plain name.
    unpacked = re.search(r"extract|unpack", text)
    imports_later = unpacked and re.search(r"(?m)^[ \t]*(?:import \w|from [\w.]+ import )", text[unpacked.end() :])
    return not (_STARTS_CODE.search(text) or imports_later)
