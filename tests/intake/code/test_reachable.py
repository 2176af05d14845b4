from fumehood.intake.code.reachable import Imports
from fumehood.model.artifact import File


def imports(texts):
    return Imports({path: File(path=path, content=text.encode()) for path, text in texts.items()})


def test_modules_beside_a_file_and_in_the_folders_that_it_names():
    used = {"s/bin/a.py": "import b\nfrom lib.c import d", "s/bin/b.py": "", "s/lib/c.py": "", "s/lib/__init__.py": ""}
    others = {"s/bin/e.py": "", "s/lib/f.py": "", "t/lib/c.py": ""}
    assert imports(used | others).with_all({"s/bin/a.py"}) == {*used}


def test_an_import_is_followed_however_it_is_laid_out():
    used = {"a.js": 'require(\n  "./b"\n)', "b.js": ""}
    assert imports(used).with_all({"a.js"}) == {*used}


def test_a_long_chain_is_followed_to_its_end():
    chain = {f"m{number}.py": f"import m{number + 1}" for number in range(20_000)}
    assert imports(chain).with_all({"m0.py"}) == {*chain}
