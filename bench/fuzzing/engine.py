"""One target under libFuzzer. It goes on after a failure, so that one run finds every kind."""

import contextlib
import faulthandler
import hashlib
import importlib
import json
import random
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import atheris

from fuzzing import mutation, seeds
from fuzzing.targets import TARGETS

INPUT_SECONDS = 5
"""Of processor time, so that a busy machine is no failure."""
MEMORY_MEGABYTES = 1024
# Fuzzed inputs are too short to show quadratic time, so for a share of the run a part of each is repeated.
STRETCHED_SHARE = 0.3
SHORT, LONG, LONGEST = 6 << 10, 24 << 10, 200 << 10
# Python's timer cannot interrupt native code. This one ends the run.
NATIVE_SECONDS = 20


class Hang(BaseException):
    """No Exception, or the code under test might catch it."""


def _interrupt(*_: object) -> None:
    raise Hang


class Run:
    def __init__(self, feed: Callable[[bytes], None], allowed: type[Exception], folder: Path) -> None:
        self._feed, self._allowed, self._folder = feed, allowed, folder
        self._executions = 0
        self._failures: dict[str, bytes] = {}
        self._began = self._saved = time.process_time()
        self._stretching = 0.0

    def __call__(self, data: bytes) -> None:
        is_quick = 0 < self._timed(data) < 0.1
        now = time.process_time()
        if is_quick and self._stretching < STRETCHED_SHARE * (now - self._began):
            self._stretch(data)
            self._stretching += time.process_time() - now
        if now > self._saved + 0.05:  # libFuzzer leaves without running any handler.
            self._save()

    def _stretch(self, data: bytes) -> None:
        stretched = mutation.stretcher(data, random.Random(self._executions))
        if (short := self._timed(stretched(SHORT))) > 0.015 and self._timed(stretched(LONG)) > 8 * short:
            self._timed(stretched(LONGEST))

    def _timed(self, data: bytes) -> float:
        """The seconds that it took, or 0 if it failed."""
        self._executions += 1
        if len(data) > LONG:
            (self._folder / "last-long-input").write_bytes(data)  # In case it ends the run.
        began = time.thread_time()
        try:
            try:
                signal.setitimer(signal.ITIMER_PROF, INPUT_SECONDS)
                signal.setitimer(signal.ITIMER_VIRTUAL, NATIVE_SECONDS)
                with contextlib.suppress(self._allowed):
                    self._feed(data)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        except (Exception, Hang) as error:
            self._note(error, data)
            return 0
        return time.thread_time() - began

    def _note(self, error: BaseException, data: bytes) -> None:
        frames = traceback.extract_tb(error.__traceback__)
        last = next((one for one in reversed(frames) if "/src/fumehood/" in one.filename), frames[-1])
        kind = f"{type(error).__name__} at {last.filename.rpartition('/fumehood/')[2]}:{last.lineno}"
        if kind not in self._failures or len(data) < len(self._failures[kind]):
            self._failures[kind] = data
            self._path(kind).write_bytes(data)
            self._path(kind).with_suffix(".txt").write_text(
                "".join(traceback.format_exception(error)), errors="replace"
            )
            self._save()

    def _path(self, kind: str) -> Path:
        return self._folder / "failures" / hashlib.sha256(kind.encode()).hexdigest()[:8]

    def _save(self) -> None:
        self._saved = time.process_time()
        failures = {kind: str(self._path(kind)) for kind in self._failures}
        tally = {"executions": self._executions, "cpu": self._saved - self._began, "failures": failures}
        (self._folder / "tally.json").write_text(json.dumps(tally))


def _modules(places: str) -> list[str]:
    files = (file.relative_to(seeds.ROOT / "src") for file in seeds.sources(places))
    return [".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in files]


def main(name: str, seconds: int, folder: Path) -> None:
    target = TARGETS[name]
    corpus, failures = folder / "corpus", folder / "failures"
    for one in (corpus, failures):
        one.mkdir(exist_ok=True)
    starts = list(dict.fromkeys(one for one in target.seeds() if len(one) <= target.longest))
    for seed in starts:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    words = seeds.words(target.covers)
    entries = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
    (folder / "words").write_text("".join(f'"{entry}"\n' for entry in entries))

    # It stays open, for what is imported late.
    with atheris.instrument_imports(include=_modules(target.covers), enable_loader_override=False):
        from fumehood.model.errors import FumehoodError

        module, _, function = target.harness.partition(".")
        feed = getattr(importlib.import_module(f"fuzzing.{module}"), function)
        for covered in _modules(target.covers):
            importlib.import_module(covered)
        for seed in starts[:: len(starts) // 20 + 1]:  # Patterns and validators are built on first use.
            with contextlib.suppress(Exception):
                feed(seed)
        signal.signal(signal.SIGPROF, _interrupt)
        faulthandler.register(signal.SIGVTALRM, chain=True)
        # Behind libFuzzer's own watch on memory, which looks only once a second.
        resource.setrlimit(resource.RLIMIT_DATA, (4 * MEMORY_MEGABYTES << 20,) * 2)
        run = Run(feed, FumehoodError, folder)
        for earlier in list(failures.glob("????????")):
            data = earlier.read_bytes()
            earlier.unlink()
            earlier.with_suffix(".txt").unlink(missing_ok=True)
            run(data)
        flags = {
            "max_total_time": seconds,
            "max_len": target.longest,
            "rss_limit_mb": MEMORY_MEGABYTES,
            "dict": folder / "words",
            "artifact_prefix": f"{failures}/",
        }
        arguments = [name, *(f"-{flag}={value}" for flag, value in flags.items()), str(corpus)]
        atheris.Setup(arguments, run, custom_mutator=mutation.Mutator(starts, words))
        atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
