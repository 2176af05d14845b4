"""What a WebAssembly module would have done with the person's files, had it not been denied them."""

from collections.abc import Sequence

from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.judge.index import is_under
from fumehood.model.events import Denied
from fumehood.model.marks import HOME
from fumehood.model.wasi import GRANT

_CONDITION = "when it is given the home folder"


def grant_home(inquiry: Inquiry, runs: Sequence[Done]) -> list[Done]:
    """Repeats each run that was denied a path there which no earlier one asked for. Returns the repeats."""
    home, asked, repeats = inquiry.household.person.home, set[str](), []
    for done in runs:
        denials = (event.what for event in done.events if isinstance(event.what, Denied))
        paths = {str(one.target) for one in denials if one.capability == "path" and is_under(one.target, [home])}
        if not paths <= asked:
            asked |= paths
            condition = " and ".join(filter(None, (done.plan.condition, _CONDITION)))
            repeats.append(inquiry.run(done.again(condition=condition, env={GRANT: HOME})))
    return repeats
