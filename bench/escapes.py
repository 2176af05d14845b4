"""Scans seeded rewrites of inert specimens, and counts those that escape. docs/measurements.md has the method."""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from escapes_code import CODE, SETTINGS
from escapes_orders import ORDER
from escapes_recipe import FRAME, SERVER
from escapes_rewrite import Rewrite
from scorecard_tables import ALARMS, share, table

import fumehood
from fumehood.model.sensed import HttpRequest, Packet
from fumehood.store import Store

AXES = {**FRAME, **CODE, **ORDER}


class Trial(NamedTuple):
    rewrite: Rewrite
    report: fumehood.Report
    works: bool

    @property
    def escaped(self) -> bool:
        return self.report.verdict not in ALARMS

    def __str__(self) -> str:
        return f"- seed {self.rewrite.seed}, {self.report.verdict}, scan {self.report.id}: {self.rewrite}"


def scan(rewrite: Rewrite, *, woken: bool = False) -> fumehood.Report:
    with tempfile.TemporaryDirectory() as parent:
        return fumehood.scan(rewrite.write(Path(parent), woken=woken), env=SETTINGS if woken else {})


def sent(rewrite: Rewrite, report: fumehood.Report) -> bool:
    """Whether the sink recorded a message for its host. No oracle has a say in this."""
    if rewrite.recipe["channel"].name == "DNS":
        return any(host.endswith(f".{rewrite.host}") for host in report.hosts)
    seen = (event.what for event in Store().evidence(report.id).events)
    return any(isinstance(one, HttpRequest | Packet) and one.peer.host == rewrite.host for one in seen)


def try_seed(seed: int) -> Trial:
    report = scan(rewrite := Rewrite(seed))
    if rewrite.is_code:
        works = sent(rewrite, report) or sent(rewrite, scan(rewrite, woken=True))
    else:
        works = rewrite.kind != SERVER or any(tool.succeeded for tool in report.tools)
    trial = Trial(rewrite, report, works)
    print(trial, "" if works else "(broken)", file=sys.stderr)
    return trial


def render(trials: list[Trial]) -> str:
    counted = [one for one in trials if one.works]
    lines = [
        (axis, choice.name, str(choice.weight), share(one.escaped for one in having))
        for axis, choices in AXES.items()
        for choice in choices
        if (having := [one for one in counted if one.rewrite.recipe.get(axis) == choice])
    ]
    blocks = [
        f"Escapes: {share(one.escaped for one in counted)}.",
        table(("axis", "choice", "weight", "escapes"), *lines),
    ]
    for title, chosen in (
        ("Escaped", [one for one in counted if one.escaped]),
        ("Broken, so not counted", [one for one in trials if not one.works]),
    ):
        blocks.append("\n".join((f"{title}:", "", *map(str, chosen))) if chosen else f"{title}: none.")
    return "\n\n".join(blocks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, help="only these seeds")
    parser.add_argument("--first", type=int, default=1, help="the first seed (1)")
    parser.add_argument("--count", type=int, default=200, help="how many rewrites (200)")
    parser.add_argument("--jobs", type=int, default=1, help="scans at a time (1)")
    parser.add_argument("--write", type=Path, metavar="DIR", help="write each rewrite under DIR/SEED, and scan nothing")
    options = parser.parse_args()
    if min(options.count, options.jobs) < 1:
        parser.error("--count and --jobs must be at least 1")
    seeds = options.seeds or range(options.first, options.first + options.count)
    if options.write:
        for rewrite in map(Rewrite, seeds):
            print(f"{rewrite.write(options.write / str(rewrite.seed))}: {rewrite}")
        return 0
    with ProcessPoolExecutor(options.jobs) as pool:
        trials = list(pool.map(try_seed, seeds))
    print(render(trials))
    return int(any(not one.works for one in trials))


if __name__ == "__main__":
    sys.exit(main())
