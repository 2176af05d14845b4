"""What Python scripts need where no manifest says: what they import, and what their manual names. None is run."""

import ast
import contextlib
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator

from fumehood.intake.ecosystems.interface import Scripts
from fumehood.intake.ecosystems.pypi.manifest import PythonProject, add_loose_requirements, canonical, read_project
from fumehood.intake.ecosystems.roles import source_files
from fumehood.intake.ecosystems.work import MOST_GUESSES, NamedPackage, Programs, Wanted
from fumehood.intake.files import Files, at_and_above, subfolder
from fumehood.model.errors import InputError
from fumehood.model.needs import PythonNeeds
from fumehood.syntax.python import PYTHON_SUFFIXES, imports_among, parse_python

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
_PIP_INSTALL = re.compile(r"\b(?:pip3? install|uv add) ([^`\n]+)")
_WITH = re.compile(r"--with[ =][\"']?([\w.\[\]<>=~-]+)|\buvx (?:--from )?([A-Za-z][\w.-]*)")
_REQUIREMENT = re.compile(r"([A-Za-z\d][\w.-]*)(?:\[[\w, -]+\])?(?:[=~!@][\w.*=,]*)?")


def python_imports(files: Files, paths: Iterable[str], *, eager: bool = False) -> list[str]:
    """The names of distributions. They are guesses, fit only for `PythonNeeds.optional`.

    With `eager`, only what a file imports whatever happens, and not in a function or under a condition.
    """
    sources = source_files(paths, PYTHON_SUFFIXES)
    modules = {module for path in sources for module in _imported(parse_python(files.text(path)), eager=eager)}
    if not (modules := {one for one in modules if one.partition(".")[0] not in sys.stdlib_module_names}):
        return []
    own = _top_level_names(files, {posixpath.dirname(path) for path in sources}) | _OTHER_STANDARD
    names = {_distribution(module) for module in modules if module.partition(".")[0] not in own}
    return sorted(name for name in names if re.fullmatch(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?", name))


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


def _needs(programs: Programs) -> Wanted:
    files, shell, declared, guessed = programs.files, programs.shell, PythonProject(), PythonProject()
    paths = [path for path, runner in programs.runners.items() if runner in ("python3", "uv")]
    for folder in dict.fromkeys(one for path in paths for one in at_and_above(posixpath.dirname(path))[:-1]):
        if (
            len(folder) >= len(programs.home)
            and {f"{folder}/requirements.txt", f"{folder}/pyproject.toml"} & files.names
        ):
            with contextlib.suppress(InputError):  # Its imports still tell what it needs.
                view = subfolder(files, folder)
                add_loose_requirements(view, (), declared)
                declared.requirements += read_project(view).requirements
    headers = Files(files.label)
    headers.contents = {path: files.read(path) for path in paths}
    add_loose_requirements(headers, paths, declared)
    imported = python_imports(files, paths)
    # A manual also lists what only its examples use. Its lines are needed where imports cannot tell.
    runs_python = re.search(r"\bpython3? +(?:-[cm]\b|-? ?<<)", shell)
    named = [word for word in programs.in_manual(_PIP_INSTALL) if runs_python or _resembles(word, imported)]
    guessed.require([*named, *imported, *(one or other for one, other in _WITH.findall(shell))][:MOST_GUESSES])
    known = {*map(canonical, (*declared.requirements, *guessed.requirements))}
    guessed.require(one.wanted for one in programs.told if one.name not in known)
    if not (declared.requirements or guessed.requirements):
        return Wanted(None, declared.unfetchable)
    if paths and "requirements.txt" in files.names:  # An environment of its own hides the root's.
        add_loose_requirements(files, (), guessed)
    requirements, optional = dict.fromkeys(declared.requirements), dict.fromkeys(guessed.requirements)
    return Wanted(PythonNeeds(requirements=tuple(requirements), optional=tuple(optional)), declared.unfetchable)


def _resembles(requirement: str, imported: list[str]) -> bool:
    return any(name[:4] in requirement.lower() for name in imported)


def _read_name(word: str) -> NamedPackage | None:
    found = _REQUIREMENT.fullmatch(word.partition(">=")[0])
    return NamedPackage("PyPI", canonical(found[1]), word.removesuffix("@latest").replace("@", "==")) if found else None


SCRIPTS = Scripts(
    needs=_needs,
    registry="PyPI",
    installs=r"(?:python[\d.]* -m |uv )?pip3? (?:-\S+ )*install|(?:uv|poetry|pdm) add|(?:pipx|uv tool|pipenv) install",
    starts=r"uvx|pipx run|uv tool run",
    read_name=_read_name,
    index_options=("-i", "-f"),
)
