"""Choosing and downloading Python releases. The resolver runs in a chamber, and builds nothing."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from fumehood.chamber.connection import Chamber, Program
from fumehood.exercise.trees import put_files
from fumehood.intake.ecosystems.pypi.registry import PythonIndex
from fumehood.intake.ecosystems.registry.mirror import RELAY_URL
from fumehood.intake.ecosystems.registry.release import Release
from fumehood.model.artifact import File
from fumehood.model.bait import Person
from fumehood.model.errors import InputError, RegistryError

CLERK = Person.bare("fetch", "fetch")
CLERK_ENV = {"HOME": CLERK.home, "PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
UNRESOLVED = "could not resolve the dependencies"
_PINS = f"{CLERK.home}/pins.txt"
_RESOLVE = (
    *("uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate", "--python", "python3"),
    *("--no-build", "--no-config", "--no-python-downloads", "--default-index", RELAY_URL),
)


class Resolver:
    def __init__(
        self, chamber: Chamber, index: PythonIndex, provided: Sequence[str], locked: Sequence[str], patience: float
    ) -> None:
        self._chamber = chamber
        self._index = index
        self._provided = [f"--no-emit-package={name}" for name in provided]
        self._locked = "\n".join(locked).encode()
        self._patience = patience

    def gather(self, requirements: Sequence[str], to_build: Sequence[str] = ()) -> tuple[list[str], set[Release]]:
        """What to install, each as name@version, and every file that installing it takes."""
        to_install = self._resolve(requirements, *self._provided)
        waiting = to_install + self._resolve(to_build)
        releases: dict[str, Release] = {}
        pool = ThreadPoolExecutor(8)
        try:
            while waiting := [pin for pin in dict.fromkeys(waiting) if pin not in releases]:
                try:
                    fetched = list(pool.map(lambda pin: self._index.release(*pin.split("@")), waiting))
                    sources = [self._index.describe(one) for one in fetched if not one.filename.endswith(".whl")]
                except InputError as error:
                    raise RegistryError(str(error)) from error
                releases |= zip(waiting, fetched, strict=True)
                waiting = [pin for source in sources for pin in self._resolve(source.build_requirements)]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a registry that stalls.
        return to_install, set(releases.values())

    def _resolve(self, requirements: Sequence[str], *options: str) -> list[str]:
        if not requirements:
            return []
        for extra in ((), ("--prerelease=allow",)):
            # The resolver keeps to the versions that it finds in its output file.
            put_files(self._chamber, [File(path=_PINS, content=self._locked)])
            resolver = self._chamber.spawn((*_RESOLVE, "-o", _PINS, *options, *extra), CLERK_ENV, CLERK.home)
            resolver.write("\n".join(requirements).encode())
            resolver.close_input()
            if not resolver.wait(self._patience):
                resolver.kill()
            if not resolver.code or "prerelease" not in resolver.printed:
                break
        require(resolver, "uv")
        pins = re.findall(r"(?m)^([\w.-]+)==(\S+)", self._chamber.run(["cat", _PINS], CLERK_ENV, "/").stdout.decode())
        return [f"{name}@{version}" for name, version in pins]


def require(program: Program, name: str) -> None:
    if program.code:
        said = re.sub(r"npm error|A complete log.*|[×╰─▶│├]", "", program.printed.replace(f"{RELAY_URL}/", ""))  # noqa: RUF001
        raise RegistryError(f"{name} {UNRESOLVED}: {' '.join(said.split())[:400]}")
