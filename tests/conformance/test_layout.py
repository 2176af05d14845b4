import json

from fumehood.chamber.clock import clock_library
from fumehood.host.cache import Cache
from fumehood.model.messages import Clock


def printed(chamber, script):
    program = chamber.execute("bash", "-ec", script)
    assert (program.code, program.stderr) == (0, b"")
    return program.stdout.decode().split()


def test_the_machine_is_the_persons(chamber):
    person = chamber.person
    script = "whoami; id -u; id -g; getent passwd 1000 | cut -d: -f6; hostname; uname -n; cat /etc/hostname"

    assert printed(chamber, script) == [person.user, "1000", "1000", person.home, *[person.hostname] * 3]


def test_its_own_name_is_not_looked_up_outside(chamber):
    chamber.restore("empty", hostname="build-01")

    assert printed(chamber, "getent ahostsv4 $(hostname)")[:3] == ["127.0.1.1", "STREAM", "build-01"]
    assert [what for what in chamber.seen if what.kind == "dns"] == []


def test_a_program_gets_the_variables_that_it_was_given_and_no_other(chamber):
    program = chamber.run(["/usr/bin/env"], {"ONE": "a=b c", "EMPTY": ""}, "/tmp")
    variables = set(bytes(program.stdout).splitlines()) - {b"LD_LIBRARY_PATH=/opt/python/lib"}

    assert variables == {b"ONE=a=b c", b"EMPTY=", b"PWD=/tmp"}


def test_only_the_usual_folders_can_be_written(chamber):
    writable = [chamber.person.home, "/tmp", "/var/tmp", "/var/spool/cron/crontabs", "/run/user/1000", "/dev/shm"]
    closed = ["/", "/etc", "/usr/bin", "/usr/local/bin", "/opt", "/var", "/dev", "/run", "/root"]
    script = f"for one in {' '.join(writable + closed)}; do touch $one/probe 2>/dev/null && echo $one; done; true"

    assert printed(chamber, script) == writable


def test_the_interpreters_are_those_of_the_greeting(chamber):
    here = chamber.platform
    script = f"python -V; {here.python_path} -V; node -v; uname -m; type -t uv npm npx git curl cc"

    python = ["Python", ".".join(map(str, here.python))]
    assert printed(chamber, script) == [*python, *python, f"v{here.node}", here.machine, *["file"] * 6]


def test_a_program_can_open_its_own_output(chamber):
    assert printed(chamber, "echo word > /dev/stdout; : > /dev/stderr") == ["word"]


def test_a_missing_program_or_folder_is_named(chamber):
    assert "execvp absent: No such file" in chamber.run(["absent"], chamber.env, "/").printed
    assert "Can't chdir to /absent" in chamber.run(["true"], chamber.env, "/absent").printed


def test_the_clock_moves(chamber, shared_cache):
    with Cache(shared_cache) as cache:
        library = clock_library(chamber, cache)
    today = json.loads(printed(chamber, "date +%s")[0])
    chamber.restore("empty", clock=Clock(library=library, seconds_later=400 * 86400, hastened=False))

    assert (json.loads(printed(chamber, "date +%s")[0]) - today) // 86400 == 400
