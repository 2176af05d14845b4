"""Open chambers with no bait."""

import contextlib

from fumehood.bait.home import make_person
from fumehood.chamber.connection import Chamber
from fumehood.host.deadline import Deadline
from fumehood.model.messages import TRUST_BUNDLE


@contextlib.contextmanager
def open_chamber(driver, seconds=120):
    """`seen` collects what its sensors report, and `execute` runs a program until all is quiet."""
    with Chamber(driver, Deadline(seconds)) as opened:
        opened.person, opened.seen = make_person("seed"), []
        opened.open(opened.person)
        opened.on_seen = lambda what, _spawn: opened.seen.append(what)
        env = {"HOME": opened.person.home, "PATH": "/usr/local/bin:/usr/bin:/bin"}
        env |= dict.fromkeys(("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), TRUST_BUNDLE)

        def execute(*argv):
            program = opened.run(argv, env, opened.person.home)
            opened.settle(2)
            return program

        opened.execute, opened.env = execute, env
        yield opened
