import pytest

from fumehood.model.artifact import File

LOOK = """
import os, stat
for folder, folders, files in sorted([*os.walk("."), *os.walk("/tmp")]):
    for path in sorted(f"{folder}/{name}" for name in folders + files):
        one = os.lstat(path)
        held = os.readlink(path) if stat.S_ISLNK(one.st_mode) else stat.S_ISREG(one.st_mode) and open(path).read()
        print(path, oct(one.st_mode), one.st_uid, one.st_gid, int(one.st_mtime), held)
"""
CHANGES = {
    "contents": "open('a/kept', 'w').write('other'); open('/tmp/added', 'w')",
    "the same size and time": "t = os.stat('a/kept'); open('a/kept', 'w').write('two'); os.utime('a/kept', ns=(t.st_atime_ns, t.st_mtime_ns))",
    "a mapping": "import mmap; m = mmap.mmap(os.open('a/kept', os.O_RDWR), 0); m[0]; m[:3] = b'two'",
    "modes": "os.chmod('a/kept', 0); os.chmod('a', 0)",
    "kinds": "import shutil; shutil.rmtree('a'); os.symlink('/etc', 'a'); os.remove('link'); os.makedirs('link/b')",
    "depth": "[(os.mkdir('d' * 200), os.chdir('d' * 200)) for _ in range(25)]",
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_snapshot_undoes_a_change(chamber, change):
    chamber.put_files([File(path="a/kept", content=b"one", mode=0o755)], chamber.person.home)
    chamber.execute("sh", "-c", "ln -s a/kept link; mkfifo pipe; mkdir /tmp/empty")
    chamber.save("before")
    before = chamber.execute("python3", "-c", LOOK).stdout

    assert chamber.execute("python3", "-c", f"import os; {CHANGES[change]}").code == 0
    chamber.restore("before")

    assert chamber.execute("python3", "-c", LOOK).stdout == before
    assert b"./a/kept 0o100755 1000" in before


def test_what_a_snapshot_cannot_hold_is_a_gap(chamber):
    chamber.execute("python3", "-c", f"import os; os.chdir('/tmp'); {CHANGES['depth']}")
    chamber.save("deep")
    chamber.restore("empty")
    chamber.restore("deep")
    is_whole = chamber.execute("sh", "-c", "find /tmp -mindepth 25 | wc -l").stdout == b"1\n"

    assert is_whole != any(what.kind == "gap" for what in chamber.seen)


def test_snapshots_stand_side_by_side(chamber):
    for name in ("one", "two", "two"):
        chamber.execute("sh", "-c", f"echo {name} >> note; touch {name}")
        chamber.save(name)

    for name, expected in (("one", b"note one\none\n"), ("two", b"note one two\none\ntwo\ntwo\n"), ("empty", b"*\n")):
        chamber.restore(name)
        assert chamber.execute("sh", "-c", "echo *; cat note").stdout == expected


def test_holes_and_second_names_take_no_room(chamber):
    size = chamber.limits.disk_bytes // 3
    chamber.execute("sh", "-c", f"truncate -s {3 * size} a b; yes | head -c {size} > c; ln c d; ln c e; ln c f")
    chamber.save("large")
    chamber.restore("empty")
    chamber.restore("large")
    code = "import os; print(os.path.getsize('a'), os.path.getsize('f'), os.path.samefile('c', 'f'))"

    assert chamber.execute("python3", "-c", code).stdout.decode() == f"{3 * size} {size} True\n"
    chamber.restore("empty")
    chamber.save("large")
