import pytest

PYTHON = "import select, threading, time; threading.Thread(target=lambda: ({wait}, print('woke', flush=True)), daemon=True).start(); input()"
NODE = "setTimeout(() => console.log('woke'), {seconds} * 1000).unref(); process.stdin.resume()"
PROGRAMS = [
    *(
        ("python3", "-c", PYTHON.format(wait=wait))
        for wait in ("time.sleep({seconds})", "select.select([], [], [], {seconds})")
    ),
    ("node", "-e", NODE),
    ("sh", "-c", "sleep {seconds}; echo woke; read line"),
]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(("seconds", "printed"), [(2, b"woke\n"), (500, b"")])
def test_only_a_timer_that_is_due_soon_is_waited_for(chamber, program, seconds, printed):
    running = chamber.spawn([word.format(seconds=seconds) for word in program], chamber.env, "/")

    chamber.settle(3.9, "idle")

    assert (running.stdout, running.code) == (printed, None)
