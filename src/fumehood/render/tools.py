"""Each tool's capability profile: what it declares, beside what it was seen to do."""

from collections.abc import Iterator
from itertools import zip_longest
from textwrap import wrap

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from fumehood.model.base import clipped, some
from fumehood.model.report import Report, Tool
from fumehood.render.escape import visible
from fumehood.render.style import COLOURS, line

_WIDTH = 48
# Each field of what was observed: its label, and the capability that it shows.
OBSERVED = {
    "files_read": ("reads", "reads_files"),
    "files_written": ("writes", "writes_files"),
    "hosts": ("contacts", "network"),
    "programs": ("runs", "runs_programs"),
    "credentials_read": ("opens", "reads_credentials"),
    "credentials_sent": ("sends", ""),
}


def render_tools(report: Report) -> Iterator[Text]:
    several = len({tool.part for tool in report.tools}) > 1
    if report.tools:
        yield line((f"      {'declared':<{_WIDTH + 3}}observed (! not declared)", "dim"))
    for tool in report.tools:
        name = f"{tool.part}: {tool.name}" if several else tool.name
        yield line(("tool  ", "bold"), f"{name:<32} {state_of(tool):<10} ", (", ".join(tool.capabilities), "dim"))
        for said, seen in zip_longest(_declared(tool), _observed(tool), fillvalue=""):
            style = COLOURS["exposure"] if seen.startswith("!") else ""
            row = line((f"      {_column(said)} ", "dim"), (seen, style))
            row.rstrip()
            yield row


def _column(text: str) -> str:
    shown = visible(text)
    return set_cell_size(f"{set_cell_size(shown, _WIDTH - 1)}…" if cell_len(shown) > _WIDTH else shown, _WIDTH)


def state_of(tool: Tool) -> str:
    if tool.registered:
        return f"static, from {tool.registered.path}:{tool.registered.line}"
    return "succeeded" if tool.succeeded else "called" if tool.called else "not called"


def _declared(tool: Tool) -> Iterator[str]:
    declared = tool.declared
    if declared.description:
        yield f'"{clipped(declared.description, _WIDTH - 2)}"'
    lists = {
        "takes": [one.name + ("" if one.required else "?") for one in declared.parameters],
        "marked": [name.removesuffix("Hint") for name, is_set in declared.annotations.items() if is_set],
        "suggests": list(declared.capabilities),
    }
    for label, names in lists.items():
        yield from wrap(f"{label} {some(names, 12)}", _WIDTH, subsequent_indent="  ") if names else ()


def _observed(tool: Tool) -> Iterator[str]:
    shown = set()
    for field, (label, capability) in OBSERVED.items():
        if names := getattr(tool.observed, field):
            shown.add(capability)
            yield f"{'!' if capability in tool.undeclared else ' '} {label} {some(names, 4)}"
    yield from (f"! {capability}" for capability in tool.undeclared if capability not in shown)
    if tool.called and tool.declared.description and not tool.observed.capabilities:
        yield "  no file, host or program"
