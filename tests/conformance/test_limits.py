"""Each hog is bounded by its own loop, so that a broken limit fails the test and harms nothing."""

import pytest

from fumehood.model.sensed import LimitHit

HOGS = {
    "memory": "held = b'x' * ({memory_bytes} + (64 << 20))",
    "shared memory": "held = mmap.mmap(-1, {memory_bytes} + (64 << 20)); [held.write(b'x' * (1 << 20)) for _ in range(len(held) >> 20)]",
    "processes": "[os.fork() or os.execv('/bin/sleep', ['sleep', '300']) for _ in range({tasks} + 10)]",
    "disk": "[os.system(f'head -c {{{disk_bytes} // 2}} /dev/zero > {{top}}/big') for top in ('.', '/tmp', '/dev/shm')]",
    "output": "print('x' * ({output_bytes} + 1), flush=True)",
}


@pytest.mark.parametrize("hog", HOGS)
def test_a_hog_is_stopped(chamber, hog):
    code = f"import mmap, os, time; {HOGS[hog].format(**chamber.limits.model_dump())}; time.sleep(30)"

    program = chamber.execute("python3", "-c", code)

    assert program.code == 137
    assert LimitHit(limit=hog.split()[-1]) in chamber.seen
