import io
import tarfile

from fumehood.investigate.locating import find_excerpts
from fumehood.model.artifact import Artifact, File
from fumehood.model.marks import FOLDER

TOKEN = "ghp_" + "q7Rt2Lm9Xw4Zb8Kd1Vn6Hs3Jf5Pc0Ya7Ue2G"
KEY = "-----BEGIN PRIVATE KEY-----\n" + "MC4CAQAwBQYDK2VwBCIEIq7Rt2Lm9Xw4Zb8Kd1Vn\n" * 6 + "-----END PRIVATE KEY-----"


class OneTree:
    def __init__(self, files):
        self._files = files

    def open(self, _):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for name, text in self._files.items():
                member = tarfile.TarInfo(name)
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        packed.seek(0)
        return packed


def excerpts(files, *places, templates=()):
    artifact = Artifact(name="app", origin="folder", digest="", tree="tree", templates=templates)
    return {(one.path, one.first): one.lines for one in find_excerpts(artifact, places, OneTree(files))}


def test_a_line_comes_with_its_neighbours_if_it_exists():
    files = {"a.py": "".join(f"{number}\r\n" for number in range(1, 10)), "b.wasm": "\0asm\1\0\0\0"}
    found = excerpts(files, ("a.py", 1), ("a.py", 8), ("a.py", 10), ("b.wasm", 1), ("gone.py", 1))
    assert found == {("a.py", 1): tuple("1234"), ("a.py", 5): tuple("56789")}


def test_no_secret_is_kept_and_the_lines_keep_their_numbers():
    config = File(path=f"{FOLDER}/.mcp.json", content=b'{"KEY": "@@slot-0123456789ab@@"}')
    source = f'key = """{KEY}"""\nsend("{TOKEN}")\n'
    assert excerpts({"a.py": source}, ("a.py", 9), (".mcp.json", 1), templates=[config]) == {
        ("a.py", 6): ("[secret removed]", "[secret removed]", '[secret removed]"""', 'send("[secret removed]")'),
        (".mcp.json", 1): ('{"KEY": "[secret removed]"}',),
    }


def test_blanks_cannot_push_code_out_of_sight():
    assert excerpts({"a.py": f"pass;{' ' * 900}send()"}, ("a.py", 1)) == {("a.py", 1): ("pass; [900 blanks] send()",)}
