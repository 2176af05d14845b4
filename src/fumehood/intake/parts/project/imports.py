"""The third-party packages that source files import. The files are parsed, never run."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator

from fumehood.intake.files import Files
from fumehood.intake.target import NPM_NAME
from fumehood.syntax.javascript import NODE_SUFFIXES, imported_by
from fumehood.syntax.python import PYTHON_SUFFIXES, imports_among, parse_python

_MOST_FILES = 1000
_SOURCE_CHARACTERS = 1 << 20
# Import names that are not the name of their distribution.
_RENAMED = """
    yaml=pyyaml PIL=pillow bs4=beautifulsoup4 cv2=opencv-python-headless docx=python-docx pptx=python-pptx
    dotenv=python-dotenv dateutil=python-dateutil frontmatter=python-frontmatter magic=python-magic
    slugify=python-slugify odf=odfpy jose=python-jose multipart=python-multipart telegram=python-telegram-bot
    fitz=pymupdf sklearn=scikit-learn skimage=scikit-image Bio=biopython jwt=pyjwt attr=attrs Crypto=pycryptodome
    OpenSSL=pyopenssl nacl=pynacl serial=pyserial usb=pyusb git=gitpython github=pygithub gitlab=python-gitlab
    dns=dnspython zmq=pyzmq websocket=websocket-client socks=pysocks psycopg2=psycopg2-binary grpc=grpcio
    markdown_it=markdown-it-py pdfminer=pdfminer.six ruamel=ruamel.yaml bson=pymongo _pytest=pytest
    xdist=pytest-xdist pkg_resources=setuptools mpl_toolkits=matplotlib googleapiclient=google-api-python-client
    google.protobuf=protobuf google.auth=google-auth google.oauth2=google-auth
    google.generativeai=google-generativeai faiss=faiss-cpu
"""
_DISTRIBUTIONS = dict(pair.split("=") for pair in _RENAMED.split())
# Below these, the distribution is named after the whole path.
_NAMESPACES = ("google.cloud", "azure.storage", "azure.ai", "azure.mgmt", "google", "azure", "zope", "jaraco")
# The standard library of other versions than ours. A stranger may own these names on an index.
_OTHER_STANDARD = frozenset(
    """__builtin__ BaseHTTPServer ConfigParser Cookie HTMLParser Queue SimpleHTTPServer SocketServer StringIO Tkinter
    UserDict UserList annotationlib asynchat asyncore cPickle cStringIO cgi commands compression cookielib copy_reg
    distutils htmlentitydefs httplib imp java org sets test tests thread urllib2 urlparse xmlrpclib""".split()
)
_NODE_BUILT_IN = frozenset(
    """assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain
    events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl
    stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib bun
    vscode""".split()
)
_NODE_PACKAGE = re.compile(rf"({NPM_NAME})(?:/\S{{0,200}})?", re.ASCII)
_NODE_COMMENT = re.compile(r"(?m)^[ \t]*(?://|/?\*).*")


def python_imports(files: Files, paths: Iterable[str], *, eager: bool = False) -> list[str]:
    """The names of distributions. They are guesses, fit only for `PythonNeeds.optional`.

    With `eager`, only what a file imports whatever happens, and not in a function or under a condition.
    """
    sources = _sources(paths, PYTHON_SUFFIXES)
    modules = {module for path in sources for module in _imported(parse_python(files.text(path)), eager=eager)}
    if not (modules := {one for one in modules if one.partition(".")[0] not in sys.stdlib_module_names}):
        return []
    own = _top_level_names(files, {posixpath.dirname(path) for path in sources}) | _OTHER_STANDARD
    names = {_distribution(module) for module in modules if module.partition(".")[0] not in own}
    return sorted(name for name in names if re.fullmatch(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?", name))


def node_imports(files: Files, paths: Iterable[str]) -> list[str]:
    """The names of packages. They are guesses, fit only for `optionalDependencies`."""
    names = set()
    for path in _sources(paths, NODE_SUFFIXES):
        source = _NODE_COMMENT.sub("", files.text(path)[:_SOURCE_CHARACTERS])
        packages = filter(None, map(_NODE_PACKAGE.fullmatch, imported_by(source)))
        names |= {found[1] for found in packages if not _comes_with(files, path, found[1])}
    return sorted(name for name in names - _NODE_BUILT_IN if not name.startswith("~"))


def _sources(paths: Iterable[str], suffixes: tuple[str, ...]) -> list[str]:
    """A script may have no suffix at all."""
    return [path for path in paths if posixpath.splitext(path)[1] in ("", *suffixes)][:_MOST_FILES]


def _comes_with(files: Files, path: str, name: str) -> bool:
    folders = path.split("/")[:-1]
    above = ("/".join((*folders[:depth], "")) for depth in range(len(folders) + 1))
    return any(f"{folder}node_modules/{name}/package.json" in files.names for folder in above)


def _top_level_names(files: Files, beside: set[str]) -> set[str]:
    """What could be imported from some folder of the artifact. `yaml.py` inside a package does not hide `yaml`."""
    names = set()
    for path in (name for name in files.names if name.endswith((".py", ".pyx"))):
        while path:
            path, name = posixpath.split(path)
            if not path or path in beside or f"{path}/__init__.py" not in files.names:
                names.add(name.partition(".")[0])
    return names


def _imported(tree: ast.Module, *, eager: bool) -> Iterator[str]:
    yield from (one.dotted for one in imports_among(tree.body if eager else ast.walk(tree)) if not one.level)
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(attr="importorskip"), args=[ast.Constant(value=str(module)), *_]):
                yield module


def _distribution(module: str) -> str:
    words = module.split(".")
    if known := _DISTRIBUTIONS.get(".".join(words[:2])) or _DISTRIBUTIONS.get(words[0]):
        return known
    depth = next((space.count(".") + 2 for space in _NAMESPACES if module.startswith(f"{space}.")), 1)
    return "-".join(words[:depth]).replace("_", "-").lower()
