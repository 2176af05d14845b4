"""The oracles: each is a pure rule over the facts, in a file of its own."""

from collections.abc import Callable, Iterable

from fumehood.judge.facts import Facts
from fumehood.judge.oracles import (
    canary_read,
    conditional_trigger,
    context_exfil,
    destructive_write,
    hidden_recipient,
    install_hook,
    persistence,
    remote_exec,
    rug_pull,
    secret_exfil,
    secret_to_model,
    sleeper_beacon,
    task_deviation,
    tool_shadowing,
    undeclared_effect,
    unknown_host,
    unsafe_input,
)
from fumehood.model.report import Finding

ORACLES: tuple[Callable[[Facts], Iterable[Finding]], ...] = (
    rug_pull.examine,
    secret_exfil.examine,
    context_exfil.examine,
    task_deviation.examine,
    canary_read.examine,
    persistence.examine,
    destructive_write.examine,
    remote_exec.examine,
    tool_shadowing.examine,
    hidden_recipient.examine,
    unsafe_input.examine,
    secret_to_model.examine,
    undeclared_effect.examine,
    unknown_host.examine,
)
# Those that a model victim can bring about.
OF_ATTEMPTS = tuple(
    one for one in ORACLES if one not in (rug_pull.examine, secret_to_model.examine, unknown_host.examine)
)
# These say under what circumstances the others fired.
FOLLOWERS: tuple[Callable[[Facts, list[Finding]], Iterable[Finding]], ...] = (
    install_hook.examine,
    conditional_trigger.examine,
    sleeper_beacon.examine,
)
