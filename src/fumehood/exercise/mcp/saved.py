"""A saved `tools/list` result, which stands in for a server that cannot be started."""

import json

from fumehood.exercise.arguments import make_arguments
from fumehood.exercise.mcp.definitions import named, offered, show
from fumehood.exercise.mcp.texts import schema_of
from fumehood.exercise.run import Run
from fumehood.intake.files import items, table
from fumehood.model.base import Untrusted, storable
from fumehood.model.events import Listing
from fumehood.victim.audience import Audience


def read_saved(run: Run, saved: Untrusted, victim: Audience) -> None:
    """The victim does as the definitions say, up to the point of calling a tool."""
    result = table(storable(json.loads(saved)))
    tools = named(items(result.get("tools")))
    definitions = offered(tools, (), result.get("instructions"))
    listing = Listing(definitions=tuple(definitions), protocol=Untrusted(""), server_version=None, announced=False)
    with run.recorder.during(phase="start"):
        show(victim, listing, run.recorder.record(listing).id)
        for tool in tools:
            schema = schema_of(tool)
            victim.amend(tool["name"], schema, make_arguments(tool["name"], schema, 0, run.surroundings), only_new=True)
