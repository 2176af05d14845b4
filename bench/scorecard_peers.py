"""The peers' side of the scorecard: one chamber for each peer, and a file that keeps their answers."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scorecard_tables import Row

from fumehood.chamber.drivers import choose_driver
from fumehood.host.cache import Cache, cache_folder
from fumehood.host.deadline import Deadline
from fumehood.host.programs import Host
from fumehood.intake.take_in import take_in
from fumehood.investigate.peer_chamber import open_peer_chamber
from fumehood.investigate.peers import PEERS, Installed, find_peers
from fumehood.model.advice import PeerAnswer
from fumehood.model.errors import InputError
from fumehood.store import Store

DAY_SECONDS = 24 * 3600


def chosen_peers(names: list[str] | None) -> tuple[list[Installed], list[str]]:
    """Those to run, and why each of the others is left out."""
    if names is not None:
        return find_peers(names, Host()), []
    found, absent = [], []
    for peer in PEERS:
        try:
            found += find_peers([peer.name], Host())
        except InputError as error:
            absent.append(str(error))
    return found, absent


def ask_peers(peers: list[Installed], rows: list[Row], file: Path | None, jobs: int) -> None:
    """Fills in each row's answers. The file has a line for each release and digest, so no stale answer is reused."""
    kept = dict(map(json.loads, file.read_text().splitlines())) if file and file.exists() else {}

    def ask(installed: Installed) -> None:
        host, name = Host(), installed.peer.name
        with (
            Cache(cache_folder()) as cache,
            open_peer_chamber(installed, choose_driver(None, host), Deadline(DAY_SECONDS), host, cache) as chamber,
        ):
            for row in rows:
                report = row.reports[0]
                if (key := f"{name}=={installed.version} {report.artifact.digest}") in kept:
                    row.answers[name] = kept[key] and PeerAnswer.model_validate(kept[key])
                    continue
                evidence = Store().evidence(report.id)
                # A scan's copy of the files ends with the scan.
                artifact = take_in(row.specimen.target.resolve(), evidence.options.intended_use, (), chamber.supply)
                answer = row.answers[name] = chamber.ask(artifact, evidence.events)
                print(
                    f"{name} on {row.specimen.name}: {answer.status if answer else 'does not apply'}", file=sys.stderr
                )
                if file and (answer is None or answer.status == "ran"):
                    with file.open("a") as lines:
                        lines.write(json.dumps([key, answer and answer.model_dump()]) + "\n")

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(ask, peers))
