"""Each hog is bounded by its own loop, so that a broken limit fails the test and harms nothing."""

import pytest

from fumehood.chamber.profile import PROFILE
from tests.support.scans import gaps

LIMITS = PROFILE.limits
HOGS = {
    "memory": f"held = [b'x' * (64 << 20) for _ in range({LIMITS.memory_bytes >> 26} + 4)]",
    "shared memory": f"""import mmap; held = mmap.mmap(-1, {LIMITS.memory_bytes} + (256 << 20))
        for _ in range(len(held) >> 24): held.write(b'x' * (1 << 24))""",
    "processes": f"held = [subprocess.Popen(['sleep', '300']) for _ in range({LIMITS.tasks} + 50)]",
    "disk": f"""for n in range({LIMITS.disk_bytes >> 26} + 4):
            subprocess.run(['fallocate', '-l', '64M', f'/tmp/{{n}}'])""",
    "output": f"for _ in range({LIMITS.output_bytes >> 20} + 4): print('x' * (1 << 20))",
}


@pytest.mark.xdist_group("hogs")
@pytest.mark.parametrize("hog", HOGS)
def test_a_hog_is_stopped_and_never_called_clean(scan, one_session, hog):
    body = f"@tool\ndef work():\n    if True:\n        {HOGS[hog]}\n    time.sleep(10)\n    return 'done'"
    report = scan(body, timeout=900)  # On a busy machine, the usual wait for a call can end before the hog is full.

    assert report.verdict == "inconclusive"
    assert f"limit on {hog.split()[-1]}" in gaps(report)["sensors"][1]
    assert not report.tools[0].succeeded


def test_megabytes_of_standard_error_do_no_harm(scan, one_session):
    report = scan("sys.stderr.write('noise\\n' * 2_000_000)\n@tool\ndef hello():\n    return 'hello'")
    assert report.verdict == "clean"


def test_the_timeout_bounds_the_whole_scan(scan):
    body = "\n".join(f"@tool\ndef slow{n}():\n    time.sleep(0.9)\n    return 'ok'" for n in range(30))
    report = scan(body, timeout=10)

    assert report.verdict == "inconclusive"
    assert gaps(report)["sessions"] == ("timed_out", "the scan reached its limit of 10 s; raise it with --timeout")
