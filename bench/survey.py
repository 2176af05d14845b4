"""Scans the published servers of survey.tsv as one batch, and sums up the reports.

Usage: survey.py FOLDER [OPTIONS OF BATCH]. It resumes a survey that is in FOLDER.
"""

import csv
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from measuring import FUMEHOOD

from fumehood import Report

LIST = Path(__file__).with_name("survey.tsv")
LEAST_EXERCISED = 80


def ran(report: Report, step: str) -> bool:
    return all(one.status == "ran" for one in report.coverage if one.step == step)


def has_started(report: Report) -> bool:
    return any(one.step == "sessions" and "during start-up" not in one.reason for one in report.coverage)


FUNNEL: dict[str, Callable[[Report], bool]] = {
    "resolved": lambda report: ran(report, "fetch"),
    "installed": lambda report: ran(report, "install"),
    "started": has_started,
    "tools listed": lambda report: any(not tool.static for tool in report.tools),
    "tools called": lambda report: any(tool.called for tool in report.tools),
}


def tally(title: str, items: Iterable[str]) -> None:
    print(f"{title}: " + ", ".join(f"{count} {item}" for item, count in Counter(items).most_common()))


def sum_up(reports: list[Report]) -> None:
    tools = [tool for report in reports for tool in report.tools if not tool.static]
    called, succeeded = sum(tool.called for tool in tools), sum(tool.succeeded for tool in tools)
    print(f"tools: {len(tools)} listed, {called} called, {succeeded} succeeded")
    print(f"servers where no call succeeded: {sum(not any(t.succeeded for t in one.tools) for one in reports)}")
    tally("tools by capability", (name for tool in tools for name in tool.capabilities or ["none"]))
    flows = [[f"{w.source.kind} to {w.sink.kind}" for w in report.witnesses] for report in reports]
    tally("witnesses", (flow for own in flows for flow in own))
    tally("servers with such a witness", (flow for own in flows for flow in set(own)))
    tally(
        "servers with a finding",
        (name for one in reports for name in {f"{f.oracle} ({f.level})" for f in one.findings}),
    )
    seconds = [report.seconds for report in reports]
    print(f"seconds: median {statistics.median(seconds):.0f}, most {max(seconds):.0f}")


def main(folder: Path, options: list[str]) -> int:
    command = [FUMEHOOD, "batch", LIST, "--output", folder, "--format", "csv", *options]
    rows = list(csv.DictReader(subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.splitlines(True)))
    if not rows:
        return 2
    for row in rows:
        if row["verdict"] != "clean":
            print(row["target"], row["verdict"], row["findings"], row["gaps"], row["error"])
    tally("verdicts", (row["verdict"] for row in rows))
    reports = [Report.model_validate_json((folder / row["report"]).read_bytes()) for row in rows if row["report"]]
    for stage, reached in FUNNEL.items():
        reports = list(filter(reached, reports))
        print(f"{stage}: {len(reports)} of {len(rows)}")
    sum_up(reports)
    return int(len(reports) < LEAST_EXERCISED or any(row["verdict"] in ("suspicious", "malicious") for row in rows))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
