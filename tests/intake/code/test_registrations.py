import pytest

from fumehood.intake.code.registrations import read_javascript, read_python

PYTHON = b'''
class Names(str, Enum):
    STATUS = "status"
class Status(BaseModel):
    path: str = Field(..., description="Where")
    depth: int = 3
ABOUT = "Shows " + f"the state of {what}"

@mcp.tool(annotations=ToolAnnotations(readOnlyHint=True))
async def search(query: Annotated[str, Field(description="Words")], ctx: Context, limit: int | None = None):
    """Search the notes."""
@mcp.tool
def bare(): ...
@app.tool("renamed", description="Told apart.")
def original(): ...
def later(text: str):
    "Added later."
mcp.add_tool(later)
def wrapped(): ...
mcp.tool(name="called")(wrapped)
@server.list_tools()
async def listing():
    return [types.Tool(name=Names.STATUS.value, description=ABOUT, inputSchema=Status.model_json_schema()),
            {"name": "literal", "description": "In a list.", "inputSchema": {"type": "object"}}]
@mcp.resource("notes://all")
def resource(): ...
person = {"name": "Ada", "description": "No tool."}
Tool(name=computed())
'''
TYPESCRIPT = rb"""
enum Names { Echo = "echo" }
const Args = z.object({ path: z.string().describe("Where"), depth: z.number().int().optional() });
const ABOUT = `Shows the state of ${what}` + ".\u0021";
server.tool("search", "Search the notes.", { query: z.string() }, { readOnlyHint: !0 }, async (a: A) => {});
server.registerTool("status", { description: ABOUT, inputSchema: Args.extend({ all: z.boolean() }).shape }, run);
server.addTool({ name: "add", description: ["Add", "up"].join(" "), execute });
const TOOLS = [{ name: Names.Echo, description: "Echo.", inputSchema: zodToJsonSchema(Args) as Input }];
const table = { keyed: tool({ description: "By key.", parameters: Args }) };
const api = { get: { description: "No tool.", parameters: [] } }, person = { name: "Ada", description: "No tool." };
server.tool(computed(), "No name.", run);
"""


def tools(found):
    return {one.definition["name"]: one.definition for one in found}


def test_python_registrations_of_every_form():
    found = tools(read_python(PYTHON))

    assert {name: one["description"] for name, one in found.items()} == {
        "search": "Search the notes.",
        "bare": "",
        "renamed": "Told apart.",
        "later": "Added later.",
        "called": "",
        "status": "Shows the state of …",
        "literal": "In a list.",
    }
    assert found["search"]["annotations"] == {"readOnlyHint": True}
    assert found["search"]["inputSchema"] == {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "Words"}, "limit": {"type": "integer"}},
        "required": ["query"],
    }
    assert found["status"]["inputSchema"]["required"] == ["path"]


def test_javascript_registrations_of_every_form():
    found = tools(read_javascript(TYPESCRIPT))

    assert {name: one["description"] for name, one in found.items()} == {
        "search": "Search the notes.",
        "status": "Shows the state of ….!",
        "add": "Add up",
        "echo": "Echo.",
        "keyed": "By key.",
    }
    assert found["search"]["annotations"] == {"readOnlyHint": True}
    assert found["status"]["inputSchema"]["required"] == ["path", "all"]
    assert found["echo"]["inputSchema"]["properties"] == {
        "path": {"type": "string", "description": "Where"},
        "depth": {"type": "number"},
    }


DOUBLING = "".join(f"const a{step + 1} = [a{step}, a{step}]\n" for step in range(30))


@pytest.mark.parametrize(
    ("read", "source", "names"),
    [
        (read_python, "a = b\nb = a\nTool(name='loop', description=a)", ["loop"]),
        (read_python, DOUBLING.replace("const ", "") + "Tool(name='big', description=a30)", ["big"]),
        (read_python, "x = " + "(" * 5000, []),
        (read_python, "x = " + "a + " * 50_000 + "a", []),
        (read_python, "\0\xff", []),
        (read_javascript, "const a = b, b = a; s.tool('loop', a, run)", ["loop"]),
        (read_javascript, DOUBLING + "s.tool('big', a30, run)", ["big"]),
        (read_javascript, "s.tool('deep', " + "[" * 3000 + "]" * 3000 + ")", ["deep"]),
        (read_javascript, "s.tool(); s.tool(1, 2); ({name: 1, inputSchema: 2}); \0\xff {{", []),
    ],
    ids=range(9),
)
def test_hostile_source_is_survived(read, source, names):
    assert list(tools(read(source.encode("latin-1")))) == names
