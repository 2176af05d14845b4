"""`wasmtime run`, of which only the module, its folders and its variables are kept."""

from fumehood.intake.parts.configs.launchers.launch import Launch, take_options

_WITH_VALUES = (
    *("--dir", "--mapdir", "--env", "--invoke", "--preload", "--argv0", "--config", "--profile"),
    *("-O", "--optimize", "-C", "--codegen", "-D", "--debug", "-W", "--wasm", "-S", "--wasi"),
)


def wasmtime(launch: Launch) -> None:
    verbs = take_options(launch, _WITH_VALUES, ("run", "serve"))
    if "serve" in verbs:
        launch.skipped = "it serves a WebAssembly component over HTTP, and only core modules are run"
    elif unsupported := [name for name, _ in launch.options if name in ("--invoke", "--preload")]:
        launch.skipped = f"it starts wasmtime with {unsupported[0]}, and only a module's own _start is run"
    pairs = (value.partition("::") for value in launch.values("--dir"))
    launch.preopens = [(folder, name) for folder, _, name in pairs]
    # Older releases wrote it the other way round.
    launch.preopens += (
        (folder, name) for name, _, folder in (one.partition("::") for one in launch.values("--mapdir"))
    )
    launch.variables = dict(one.split("=", 1) for one in launch.values("--env") if "=" in one)
    launch.words[1:2] = [word for word in launch.words[1:2] if word != "--"]
    launch.options, launch.script = [], 0 if launch.words else None
