"""Starts the supervisor: `python -I boot.py SETTINGS SOCKET`. On that socket the host asks for branches.

It runs as a file, not as a module, so that nothing is imported from the current folder and none of the host's side
of the package is loaded.
"""

import gc
import json
import os
import sys
import traceback
import types
from functools import partial


def _main() -> None:
    gc.disable()  # Until the imports are done, which make no garbage.
    settings = json.loads(sys.argv[1])
    settings["requests"] = int(sys.argv[2])
    os.set_inheritable(settings["requests"], False)
    sys.path += [folder for folder in settings.pop("libraries") if folder not in sys.path]
    package = types.ModuleType("fumehood")
    package.__path__ = [os.path.abspath(os.path.join(__file__, "../../.."))]
    sys.modules["fumehood"] = package
    os.chdir("/")
    os.umask(0o022)

    from fumehood.supervisor import network
    from fumehood.supervisor.rootless import namespaces

    namespaces.enter()
    settings["networks"] = namespaces.spare_networks(settings.pop("branches"))
    wait_for_network = network.configure_aside(settings["networks"])

    from fumehood.supervisor import main
    from fumehood.supervisor.rootless import bubblewrap, overlay

    gc.freeze()
    gc.enable()
    found = bubblewrap.Settings.model_validate(settings)
    tools = found.toolchains
    here = main.this_platform(tools.python, tools.programs["python"], tools.node)
    overlay.mount_stage()
    main.serve(here, partial(bubblewrap.Bubblewrap, found), wait_for_network)


if __name__ == "__main__":
    try:
        _main()
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
    os._exit(1)
