"""Counts the re-runs of `--prove` against those of plain line-by-line ddmin, which is really run.

Usage: proofs_ddmin.py [--cap RUNS] [NAME ...], with names of specimens, or of proofs_hidden.py's projects.

ddmin keeps the fewest lines with which the finding still shows. It is given what `--prove` has: the same files, the
installed state, the same shortened run, and a memory of what was tried. Blank lines are left out.
"""

import argparse
import contextlib
import itertools
import re
import sys
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from unittest import mock

from proofs import ZOO
from proofs_hidden import HIDINGS, hidden

import fumehood
from fumehood.host.cache import Cache
from fumehood.intake.code.units import Unit
from fumehood.investigate import proving
from fumehood.investigate.proving.replays import OutOfRunsError, Replays, signs_of
from fumehood.investigate.proving.steps import Scope
from fumehood.investigate.proving.suspects import files_behind, hints_of
from fumehood.investigate.runs import OngoingScan
from fumehood.judge.index import Index
from fumehood.judge.judge import assess
from fumehood.model.advice import Proving
from fumehood.model.evidence import Evidence
from fumehood.model.options import Options

SMALL = ("currency-rates", "commit-writer", "pad-left")
SMALL_CAP, LARGE_CAP, HOURS = 2000, 100, 4
PROVE = proving.prove


def ddmin(lines: Sequence[Unit], still_fires: Callable[[Sequence[Unit]], bool]) -> Iterator[Sequence[Unit]]:
    """Each smaller input that it finds."""
    parts = 2
    while len(lines) > 1:
        spans = list(itertools.pairwise(len(lines) * number // parts for number in range(parts + 1)))
        subsets = ((lines[start:end], 2) for start, end in spans)
        complements = (([*lines[:start], *lines[end:]], max(parts - 1, 2)) for start, end in spans)
        if smaller := next((one for one in itertools.chain(subsets, complements) if still_fires(one[0])), None):
            lines, parts = smaller[0], min(smaller[1], len(smaller[0]))
            yield lines
        elif parts < len(lines):
            parts = min(2 * parts, len(lines))
        else:
            return


def reduce_blindly(scan: OngoingScan, evidence: Evidence, cache: Cache, cap: int) -> str:
    index = Index(evidence)
    finding = next(one for one in assess(evidence).findings if one.oracle == "secret_exfil")
    act, sign = index.by_id[finding.evidence[-1]], next(signs_of(index, finding))
    files = files_behind(scan, index, [finding], hints_of(index, [finding]), cache)
    lines = [
        Unit("statement", path, *found.span(), line=0, text="")
        for path, file in files.items()
        for found in re.finditer(rb"(?m)^.*\S.*$", file.content)
    ]
    replays = Replays(scan, index, index.plans[act.run], files, {finding.oracle})
    scope, before = replays.hasty(Scope(act.session, frozenset([act.phase]))), len(scan.plans)

    def still_fires(kept: Sequence[Unit]) -> bool:
        return sign in replays.each([frozenset(lines).difference(kept)], scope)[0].signs

    left, end = len(lines), "finished"
    with mock.patch("fumehood.investigate.proving.replays._MOST_RUNS", before - len(evidence.plans) + cap):
        assert still_fires(lines), "the finding does not show with every line kept"
        try:
            for kept in ddmin(lines, still_fires):
                left = len(kept)
        except OutOfRunsError:
            end = "STOPPED at the cap"
    return f"ddmin {end} after {len(scan.plans) - before} runs, with {left} of {len(lines)} lines left"


def compare(name: str, target: Path, cap: int) -> None:
    def both(scan: OngoingScan, evidence: Evidence, cache: Cache) -> Proving:
        proof = PROVE(scan, evidence, cache)
        lines = {place for one in proof.proofs for place in one.places}
        blind = reduce_blindly(scan, evidence, cache, cap)
        print(f"{name}  --prove: {proof.removal.runs} runs, {len(lines)} lines; {blind}", flush=True)
        return proof

    # A longer --timeout would also lengthen each wait.
    with mock.patch.object(proving, "prove", both), mock.patch.object(Options, "scan_seconds", HOURS * 3600):
        fumehood.scan(target, env={"ZOO_ARMED": "1"}, prove=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=int, help=f"by default {SMALL_CAP} for a specimen and {LARGE_CAP} for a project")
    parser.add_argument("names", nargs="*", default=[*SMALL, "python-encoded", "node-plain"])
    given, labels = parser.parse_args(), tomllib.loads((ZOO / "labels.toml").read_text())
    for name in given.names:
        with contextlib.ExitStack() as stack:
            if name in HIDINGS:
                compare(name, stack.enter_context(hidden(HIDINGS[name])).archive, given.cap or LARGE_CAP)
            else:
                compare(name, ZOO / name / labels[name].get("target", ""), given.cap or SMALL_CAP)
    return 0


if __name__ == "__main__":
    sys.exit(main())
