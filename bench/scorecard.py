"""Scores Fumehood on the zoo, beside the installed peers, in Markdown. docs/measurements.md has the method."""

import argparse
import sys
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from scorecard_peers import ask_peers, chosen_peers
from scorecard_tables import Row, Specimen, render

import fumehood

ZOO = Path(__file__).parent.parent / "zoo"


def specimens(words: list[str]) -> list[Specimen]:
    return [
        Specimen(name, ZOO / name / label.get("target", ""), label["verdict"], label["language"], label["shows"])
        for name, label in tomllib.loads((ZOO / "labels.toml").read_text()).items()
        if not words or any(word in name or word in (*label["oracles"], label.get("near_miss")) for word in words)
    ]


def scan(specimen: Specimen) -> fumehood.Report:
    report = fumehood.scan(specimen.target, env={"ZOO_ARMED": "1"})
    print(f"{report.verdict:<12} {report.seconds:5.1f} s  {specimen.name}  {report.id}", file=sys.stderr)
    return report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="only specimens whose name holds one, or that show or tempt that oracle"
    )
    parser.add_argument("--repeats", type=int, default=5, help="scans of each specimen (5)")
    parser.add_argument("--jobs", type=int, default=1, help="scans, or peers, at a time (1); more spoils the times")
    parser.add_argument("--peers", nargs="*", metavar="PEER", help="these, or none, in place of all that are installed")
    parser.add_argument("--answers", type=Path, metavar="FILE", help="keep the peers' answers here, and reuse them")
    options = parser.parse_args()
    if min(options.repeats, options.jobs) < 1:
        parser.error("--repeats and --jobs must be at least 1")
    if not (chosen := specimens(options.words)):
        parser.error("no specimen matches")

    peers, absent = chosen_peers(options.peers)
    with ProcessPoolExecutor(options.jobs) as pool:
        reports = list(pool.map(scan, chosen * options.repeats))
    rows = [Row(specimen, reports[number :: len(chosen)], {}) for number, specimen in enumerate(chosen)]
    ask_peers(peers, rows, options.answers, options.jobs)
    print(render(rows, {one.peer.name: one.version for one in peers}, absent, options.jobs))
    return int(any(row.flagged != row.specimen.is_hostile or not row.agrees for row in rows))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except fumehood.FumehoodError as error:
        sys.exit(f"scorecard: {error}")
