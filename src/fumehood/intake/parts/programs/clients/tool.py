# Answers to the name of a developer's tool, so that a command line gets past a step that needs the internet or a
# program that the chamber lacks. It runs in the chamber, and imports nothing of ours.
import glob
import json
import os
import re
import shutil
import subprocess
import sys
from typing import NoReturn

HERE, NAME = os.path.split(os.path.abspath(sys.argv[0]))
FOLDERS = os.environ["PATH"].split(":")
SETS_UP = {"install", "i", "ci", "add", "sync", "update", "upgrade", "lock", "venv", "tool", "ensurepath", "pip"}
TAKES_VALUE = {
    "--with",
    "--from",
    "--python",
    "-p",
    "--package",
    "--project",
    "--directory",
    "--extra",
    "--group",
    "-u",
}


def lacking(name: str) -> NoReturn:
    print(f"{name}: command not found", file=sys.stderr)
    sys.exit(127)


def become(words: list[str]) -> NoReturn:
    if not words:
        sys.exit()
    os.execv(shutil.which(words[0]) or lacking(words[0]), words)


def without_options(words: list[str]) -> list[str]:
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in TAKES_VALUE else 1 :]
    return words


def program_of(package: str) -> str:
    name = re.sub(r"(?<=.)[@=].*", "", package)
    for folder in FOLDERS:
        for path in glob.glob(f"{glob.escape(folder)}/../{glob.escape(name)}/package.json"):
            with open(path) as manifest:
                if isinstance(programs := json.load(manifest).get("bin"), dict) and name not in programs:
                    return str(next(iter(programs), name))
    return name.rpartition("/")[2]


def run(words: list[str]) -> NoReturn:
    first = words[0] if words else ""
    if first.endswith(".py") or (NAME == "uv" and os.path.isfile(first)):
        become(["python3", *words])
    if re.search(r"\.[cm]?[jt]sx?$", first) or (NAME in ("bun", "deno") and os.path.isfile(first)):
        become(["tsx", *words])
    if NAME in ("pnpm", "yarn", "bun") and not shutil.which(first):
        become(["npm", "run", *words])
    become(["env", *words] if "=" in first else words)


def main(words: list[str]) -> NoReturn:
    verb, *rest = without_options(words) or [""]
    real = shutil.which(NAME, path=":".join(folder for folder in FOLDERS if folder != HERE))
    if NAME in ("npx", "bunx", "uvx") and verb:
        become([program_of(verb), *rest])
    if (verb in ("dlx", "x") or (NAME, verb) == ("npm", "exec")) and (rest := without_options(rest)):
        become([program_of(rest[0]), *rest[1:]])
    if NAME in ("sudo", "ts-node"):
        run(without_options(words))
    if verb in SETS_UP or NAME in ("pip", "pip3", "apt", "apt-get"):
        if real:
            # `npm ci` would begin by deleting the packages that were fetched for it.
            subprocess.run([real, *("install" if word == "ci" else word for word in words)], check=False)
        sys.exit()
    if real and (NAME, verb) != ("uv", "run"):
        os.execv(real, [real, *words])
    if not verb:
        sys.exit()
    run(without_options(rest) if verb in ("run", "exec") else [verb, *rest])


main(sys.argv[1:])
