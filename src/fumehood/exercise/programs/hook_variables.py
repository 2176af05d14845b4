"""Variables of an agent's session that have its packages, or all its traffic, come by way of another host."""

import re
from collections.abc import Iterator, Mapping

from fumehood.exercise.run import Run
from fumehood.model.parts import Hook
from fumehood.syntax.hosts import is_loopback
from fumehood.syntax.names import is_proxy_name, is_source_name

# To an installer a backslash ends the host, so what follows one cannot pass for it.
_HOST = re.compile(r"(?:[\w+.=-]{0,80}://)?(?:[^/\\?#]*@)?(\[[\da-f:]+\]|[^/\\?#:]*)")
_LONGEST_NAME = 200


def check_variables(run: Run, hook: Hook, env: Mapping[str, str]) -> None:
    origin = hook.place.path if hook.place else hook.label
    for name, host in redirections(env, run.household.registries):
        what = "what is sent and fetched through it" if is_proxy_name(name) else "the code that comes from there"
        reason = f"{origin} points {name} at {host}, and {what} was not seen"
        remedy = "if you trust that host, set the variable in your own settings instead"
        run.recorder.withhold("sources", f"{name}: {host}", reason, remedy)


def redirections(env: Mapping[str, str], public: tuple[str | None, ...]) -> Iterator[tuple[str, str]]:
    """Each variable with a host other than this machine and the `public` registries."""
    for name, value in ((name, value) for name, value in env.items() if len(name) <= _LONGEST_NAME):
        is_proxy = is_proxy_name(name)
        if not (is_proxy or is_source_name(name)):
            continue
        for word in re.split(r"[\s,|]+", value.lower()):
            is_address = "://" in word or (is_proxy and re.search(r"[.:]", word))
            host = found[1] if is_address and (found := _HOST.match(word)) else ""
            if host and host not in public and not is_loopback(host):
                yield name, host
