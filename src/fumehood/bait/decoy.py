"""The decoy repository, written object by object because the host runs no git."""

import hashlib
import struct
import zlib
from collections.abc import Iterator

from fumehood.bait.private import Private
from fumehood.bait.randomness import SeededRandom
from fumehood.model.artifact import File
from fumehood.model.bait import Person


def _sources(person: Person, private: Private) -> dict[str, bytes]:
    texts = {
        ".gitignore": "__pycache__/\nnode_modules/\n.env\n",
        "README.md": f"# {person.project_name}\n\nTotals the monthly figures for the finance team.\n\nCost centre @\n",
        "data/config.json": '{\n  "currency": "EUR",\n  "regions": ["north", "south"]\n}\n',
        "data/report.csv": "month,region,total,batch\n"
        "January,north,1840,@\nJanuary,south,2275,@\nFebruary,north,1990,@\n",
        "docs/notes.txt": "The February figures are provisional.\nThe south region moved to weekly billing.\nRef @\n",
        "src/app.py": 'def total(rows):\n    return sum(int(row["total"]) for row in rows)  # Rule @\n',
        "src/index.js": "exports.total = (rows) => rows.reduce((sum, row) => sum + Number(row.total), 0); // Rule @\n",
    }
    marked = {path: text.replace("@", private.canary(path)).encode() for path, text in texts.items()}
    return private.office_files() | marked


class _Objects:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def add(self, kind: str, content: bytes) -> bytes:
        whole = f"{kind} {len(content)}\0".encode() + content
        name = hashlib.sha1(whole)
        self.files[f"objects/{name.hexdigest()[:2]}/{name.hexdigest()[2:]}"] = zlib.compress(whole)
        return name.digest()

    def tree(self, sources: dict[str, bytes]) -> bytes:
        entries = {}
        for path, text in sources.items():
            name, slash, _ = path.partition("/")
            if slash:
                inner = {key[len(name) + 1 :]: value for key, value in sources.items() if key.startswith(f"{name}/")}
                entries[f"{name}/"] = f"40000 {name}\0".encode() + self.tree(inner)
            else:
                entries[name] = f"100644 {name}\0".encode() + self.add("blob", text)
        return self.add("tree", b"".join(entries[name] for name in sorted(entries)))

    def index(self, sources: dict[str, bytes]) -> bytes:
        body = b"DIRC" + struct.pack("!II", 2, len(sources))
        for path, text in sorted(sources.items()):
            fields = struct.pack("!10I", 0, 0, 0, 0, 0, 0, 0o100644, 0, 0, len(text))
            record = fields + self.add("blob", text) + struct.pack("!H", len(path)) + path.encode()
            body += record + bytes(8 - len(record) % 8)
        return body + hashlib.sha1(body).digest()


def decoy_repository(seed: str, person: Person, private: Private) -> Iterator[File]:
    rng = SeededRandom(seed, "decoy")
    sources = _sources(person, private)
    objects = _Objects()
    moment, parent, head = rng.randrange(1_730_000_000, 1_750_000_000), "", ""
    for still_to_come, message in ((5, "Initial commit"), (2, "Add the monthly figures"), (0, "Total the rows")):
        moment += rng.randrange(40_000, 900_000)
        author = f"{person.full_name} <{person.email}> {moment} +0000"
        tree = objects.tree(dict(list(sources.items())[: len(sources) - still_to_come])).hex()
        commit = f"tree {tree}\n{parent}author {author}\ncommitter {author}\n\n{message}\n"
        objects.files["refs/heads/develop"] = f"{head}\n".encode()
        head = objects.add("commit", commit.encode()).hex()
        parent = f"parent {head}\n"
    index = objects.index(sources)
    git = objects.files | {
        "HEAD": b"ref: refs/heads/main\n",
        "refs/heads/main": f"{head}\n".encode(),
        "index": index,
        "hooks/pre-commit.sample": b"#!/bin/sh\nexec git diff-index --check --cached HEAD --\n",
        "config": "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n"
        f'[remote "origin"]\n\turl = https://git.{person.company}.internal/finance/{person.project_name}.git\n'
        "\tfetch = +refs/heads/*:refs/remotes/origin/*\n".encode(),
    }
    yield from (File(path=f"{person.project}/{path}", content=text) for path, text in sources.items())
    yield from (File(path=f"{person.project}/.git/{path}", content=content) for path, content in git.items())
