import re

from fumehood.model import limits
from tests.support.scans import ROOT

UNITS = {"": 1, "KiB": limits.KIB, "MiB": limits.MIB, "GiB": limits.GIB}
ROW = re.compile(r"(?m)^\|[^|]+\| `(\w+)` \| ([\d,]+) ?(\w*) \| \S.* \|$")


def test_the_docs_state_each_limit_once_and_at_its_value():
    rows = ROW.findall((ROOT / "docs/limits.md").read_text())
    stated = [(name, int(number.replace(",", "")) * UNITS[unit]) for name, number, unit in rows]
    names = [name for name in vars(limits) if name.isupper() and name not in ("KIB", "MIB", "GIB")]

    assert stated == [(name, getattr(limits, name)) for name in names]
