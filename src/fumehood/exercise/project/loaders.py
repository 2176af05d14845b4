"""Programs that run in the chamber and import modules on request, so that one process serves for many.

Requests come on descriptor 3 and answers go to 4, where a module that uses its standard streams does not meet them.
A request is a line of JSON: its number, a name, a file and a folder to import from.
An answer is the number and an error. What was installed comes first, and the source folder supplies the rest.
"""

from fumehood.model.project import Language

_PYTHON = """
import importlib, importlib.util, json, os, runpy, sys
del sys.path[0]
first = os.getpid()
for line in os.fdopen(3):
    number, name, file, root = json.loads(line)
    error, sys.argv = "", [file or name]
    if root and root not in sys.path:
        sys.path.append(root)
    try:
        found = name and importlib.util.find_spec(name.partition(".")[0])
        if found and not (file and name.partition(".")[0] in sys.stdlib_module_names):
            words = name.split(".")
            for depth in range(1, len(words)):
                places = importlib.import_module(".".join(words[:depth])).__path__
                source = os.path.join(root, *words[:depth])
                if os.path.isdir(source) and source not in places:
                    places.append(source)
            importlib.import_module(name)
        else:
            runpy.run_path(file, run_name=os.path.basename(file)[:-3])
    except SystemExit as raised:
        error = f"SystemExit: {raised.code}" if raised.code else ""
    except BaseException as raised:
        error = f"{type(raised).__name__}: {raised}"
    if os.getpid() != first:
        break
    os.write(4, f"\\n#{number} {json.dumps(error[:300])}\\n".encode())
"""
_NODE = """
const fs = require('fs'), url = require('url'), {createRequire} = require('module');
process.on('uncaughtException', console.error);
async function load(file) {
  const near = createRequire(file);
  if (/\\.(?:[cm]?ts|[jt]sx)$/.test(file)) await import(url.pathToFileURL(near.resolve('tsx')));
  process.argv = [process.argv[0], ''];
  if (!fs.existsSync(file) || fs.statSync(file).isDirectory()) file = near.resolve(file);
  await import(url.pathToFileURL(file));
}
const requests = new (require('net').Socket)({fd: 3, writable: false});
require('readline').createInterface({input: requests}).on('line', async line => {
  const [number, , file] = JSON.parse(line);
  const error = await load(file).then(() => '', raised => String(raised) || 'failed');
  fs.writeSync(4, `\\n#${number} ${JSON.stringify(error.slice(0, 300))}\\n`);
});
"""
_APART = ("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null', "sh")

LOADERS: dict[Language, tuple[str, ...]] = {
    "python": (*_APART, "python3", "-c", _PYTHON),
    # The timer of that collector would be waited for, as if a module had set it. So would the optimising of
    # fetch's HTTP parser, which on the usual budget begins with the first reply and costs more than node's start.
    "node": (*_APART, "node", "--no-memory-reducer", "--wasm-tiering-budget=2000000000", "-e", _NODE),
}
LIST_INSTALLED = (
    *("python3", "-I", "-c"),
    "import importlib.metadata, sys; print('', *importlib.metadata.files(sys.argv[1]), sep='\\n')",
)
