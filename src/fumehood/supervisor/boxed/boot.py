"""Starts the supervisor as root in the chamber's image, which holds this file as a program. It takes its lifetime."""

import os
import subprocess
import sys
import threading


def _main() -> None:
    os.chdir("/")
    os.umask(0o022)

    from fumehood.supervisor import network

    wait_for_network = network.configure_aside(())
    # In case the end of the stream never arrives.
    expiry = threading.Timer(float(sys.argv[1]), os._exit, [1])
    expiry.daemon = True
    expiry.start()

    from fumehood.supervisor import main
    from fumehood.supervisor.boxed import box

    node = subprocess.check_output([box.NODE, "--version"], text=True).strip().removeprefix("v")
    main.serve(main.this_platform(sys.version_info[:3], box.PYTHON, node), box.BoxBackend, wait_for_network)


if __name__ == "__main__":
    _main()
