"""How an npm package's tests are run, and what they need."""

import json
import re
from collections.abc import Iterator

from fumehood.intake.ecosystems.npm.manifest import scripts_of
from fumehood.intake.ecosystems.work import Package
from fumehood.intake.files import Files
from fumehood.model.parts import Suite
from fumehood.syntax.data import table
from fumehood.syntax.javascript import TYPESCRIPT_SUFFIXES

_RUNNER = re.compile(
    r"(?:^|\s)((?:_?mocha|jest|vitest|ava|tape?|uvu|jasmine|qunit|lab|borp|nodeunit|tsx|node)(?:\s.*)?)$"
)
_CALLED = re.compile(
    r"\b(?:npm|yarn|pnpm)(?: run(?:-script)?| -s| --silent)* ([\w:.-]+)|\b(?:run-[sp]|npm-run-all) (.*)"
)
_SUPPORT_FILE = re.compile(r"(?i)helper|util|set-?up|support|common|mock")
_LINTERS = re.compile(
    r"lint|prettier|^@types/|^(?:standard|xo|nyc|c8|istanbul|tsd|husky|aud|npmignore)$|changelog|publish|release|covera?ll"
)
_LOADED_UNNAMED = re.compile(r"babel|^ts-|^typescript$|jest|^@vitest/")
_SETTINGS = re.compile(r"(?i)\.?(?:mocha|jest|vite|babel|ava|tap|nyc)[\w.-]*|test/mocha\.opts")
_NPM_TEST = ("npm", "test", "--offline")
_MOST_FILES = 300


def node_suites(package: Package, paths: list[str]) -> list[Suite]:
    commands = list(_commands(package.files))
    attempts = []
    if commands:
        # Only a runner that would wait for changes is told that it is in CI: malware may keep still there.
        env = {"CI": "true"} if re.search("watch|react-scripts", " ".join(commands)) else {}
        attempts.append(package.test_run("npm test", (*_NPM_TEST, "--ignore-scripts=false"), **env))
    # Without the linter that comes first, or the coverage tool around it.
    runs = dict.fromkeys(found[1] for command in commands if (found := _RUNNER.search(command)))
    bare = [one for one in runs if not one.startswith(("node ", "tsx ")) or re.search("test|spec", one)]
    suites = []
    if attempts and not (paths and bare):  # Whatever it does, it may not be to run these tests.
        suites, attempts = [Suite(attempts=tuple(attempts), has_tests=False)], []
    if not paths:
        return suites
    attempts += (package.test_run(one[:80], ("npm", "exec", "--offline", "-c", one)) for one in bare)
    tests = [f"./{path}" for path in paths if not _SUPPORT_FILE.search(path) or ".test." in path] or paths
    loader = ("--import", "tsx") if any(path.endswith(TYPESCRIPT_SUFFIXES) for path in tests) else ()
    attempts.append(package.test_run("node --test", ("node", *loader, "--test", *package.nameable(tests))))
    return [*suites, Suite(attempts=tuple(attempts))]


def test_dependencies(files: Files, paths: list[str]) -> dict[str, object]:
    """Those of a published package's `devDependencies` that the tests which it ships seem to use."""
    manifest = files.json("package.json")
    settings = [path for path in files.names if _SETTINGS.fullmatch(path)]
    texts = [*_commands(files), *map(files.text, (*settings, *paths[:_MOST_FILES]))]
    texts += (json.dumps(manifest.get(runner)) for runner in ("mocha", "jest", "ava", "babel"))
    words = set(re.findall(r"(?:@[\w.-]+/)?[\w.-]+", " ".join(texts)))
    listed = table(manifest.get("devDependencies")) if paths else {}
    return {
        name: version
        for name, version in listed.items()
        if (name in words or _LOADED_UNNAMED.search(name)) and not _LINTERS.search(name)
    }


def _commands(files: Files) -> Iterator[str]:
    """The single commands that `npm test` comes to."""
    scripts = dict(scripts_of(files))
    waiting = [] if "no test specified" in str(scripts.get("test")) else ["test"]
    for name in waiting:
        for command in re.split(r"&&|\|\|?|;", str(scripts.pop(name, ""))):
            for one, several in _CALLED.findall(command):
                starts = tuple(word.strip("\"'").rstrip("*") for word in several.split())
                waiting += [one] if one else [script for script in scripts if script.startswith(starts)]
            if command.strip():
                yield command.strip()
