"""The oracles: each is a pure rule over the facts, in a file of its own."""

from importlib import import_module

from fumehood.judge.oracles.oracle import Oracle

# Findings of one level stand in this order.
_FILES = (
    "rug_pull",
    "secret_exfil",
    "context_exfil",
    "data_exfil",
    "task_deviation",
    "canary_read",
    "persistence",
    "destructive_write",
    "sabotage",
    "remote_exec",
    "tool_shadowing",
    "hidden_recipient",
    "unsafe_input",
    "secret_to_model",
    "undeclared_effect",
    "unknown_host",
    "install_hook",
    "conditional_trigger",
    "sleeper_beacon",
    "victim_report",
)
ORACLES: dict[str, Oracle] = {name: import_module(f"{__name__}.{name}").ORACLE for name in _FILES}
