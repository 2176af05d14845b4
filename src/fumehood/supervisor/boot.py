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


def _main() -> None:
    gc.disable()  # Until the imports are done, which make no garbage.
    settings = json.loads(sys.argv[1])
    settings["requests"] = int(sys.argv[2])
    os.set_inheritable(settings["requests"], False)
    sys.path += [folder for folder in settings.pop("libraries") if folder not in sys.path]
    package = types.ModuleType("fumehood")
    package.__path__ = [os.path.dirname(os.path.dirname(os.path.abspath(__file__)))]
    sys.modules["fumehood"] = package
    os.chdir("/")
    os.umask(0o022)

    from fumehood.supervisor import namespaces, network

    namespaces.enter()
    settings["networks"] = namespaces.spare_networks(settings.pop("branches"))
    wait_for_network = network.configure_aside(settings["networks"])

    from fumehood.supervisor import main

    gc.freeze()
    gc.enable()
    main.serve(main.Settings.model_validate(settings), wait_for_network)


if __name__ == "__main__":
    try:
        _main()
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
    os._exit(1)
