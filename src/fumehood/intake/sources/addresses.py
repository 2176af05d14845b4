"""URLs as people paste them: of a repository, of a page that shows one, or of a download."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote

from fumehood.host.portability import is_windows
from fumehood.model.errors import InputError

ARCHIVE_ENDING = re.compile(r"(?i)\.(?:zip|whl|mcpb|dxt|skill|t[gbx]z2?|tar(?:\.(?:gz|bz2|xz))?)$")
MARKDOWN_ENDING = re.compile(r"(?i)\.(?:md|mdc|mdx|markdown)$")
GIT_SCHEMES = ("https", "http", "ssh", "git", "file")
_GITHUB, _RAW_GITHUB = "github.com", "raw.githubusercontent.com"
_REST = r"(?P<path>[^?#]*)(?P<query>\?[^#]*)?(?:#(?P<fragment>.*))?"
_URL = re.compile(rf"(?:git\+)?(?P<scheme>[a-z][a-z0-9+]*)://(?:(?P<login>[^/]*)@)?(?P<host>[^/?#]*){_REST}", re.I)
_SCP = re.compile(rf"(?P<scheme>)(?:(?P<login>\w[\w.-]*)@|(?=[\w-]+\.[\w.-]+:))(?P<host>\w[\w.-]*):(?![:-]){_REST}")
_HOST = re.compile(r"(?:\w[\w.-]*|\[[0-9a-f:.]+\])(?::\d{1,5})?", re.I)
_PAGE = re.compile(r"(?P<repository>/.+?(?=/-/)|/[^/]+/[^/]+)(?:/-)?/(?P<page>.+)")
_PAGES = (
    (r"(?:tree|blob|raw|blame|commits)/(?P<it>.+)", "{}"),
    (r"(?:commit|pull/\d+/(?:commits|changes))/(?P<it>[0-9a-fA-F]{4,64})(?:\.diff|\.patch)?", "{}"),
    (r"pull/(?P<it>\d+)(?:/\w+|\.diff|\.patch)?", "refs/pull/{}/head"),
    (r"merge_requests/(?P<it>\d+)(?:/\w+)?", "refs/merge-requests/{}/head"),
    (r"releases/tag/(?P<it>.+)", "refs/tags/{}"),
)


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    shown: str
    """The URL without what could be a credential."""
    query: str = field(default="", repr=False, kw_only=True)
    """A download may need it. To git it means nothing."""

    @property
    def name(self) -> str:
        return unquote(re.split("[/:]", self.shown.removesuffix("/.git"))[-1]).removesuffix(".git")

    @property
    def on_disk(self) -> Path:
        """Where a `file:` URL leads."""
        rest = unquote(self.shown.removeprefix("file://"))
        # On Windows, `file://C:/…` is a common slip for `file:///C:/…`.
        return Path("/", rest if is_windows() and re.match("[A-Za-z]:", rest) else rest.partition("/")[2])


@dataclass(frozen=True)
class Download(Address):
    pass


@dataclass(frozen=True)
class Repository(Address):
    ref: str = ""
    """A branch, a tag or a commit."""
    path: str = ""
    ref_runs_on: bool = False
    """A link puts a path after the ref, and only the repository knows where the one ends and the other starts."""

    @property
    def may_be_a_download(self) -> bool:
        """An archive's address need not say that it is one."""
        says_git = self.ref or self.path or self.url.endswith(".git") or f"://{_GITHUB}/" in self.shown
        return self.url.startswith(("http://", "https://")) and not says_git


def is_url(text: str) -> bool:
    return text.startswith("github:") or bool(_URL.match(text))


def without_credentials(text: str) -> str:
    """A token may be the user name, the password or part of the query. SSH's user name is none."""
    text = re.sub(r"(?i)(?<=://)(?!git@[^/@]*/)[^/\n]*@", "", text)
    return re.sub(r"\?[^#\s']*", "", text)


def parse_address(text: str) -> Repository | Download | None:
    text = re.sub(rf"^(?:github:|(?:www\.)?{re.escape(_GITHUB)}/)", f"https://{_GITHUB}/", text)
    text = re.sub(r"^(?:git\+)?ssh://(?=[^/@:]+@[\w.-]+:[A-Za-z~][^@/]*/)", "", text)  # npm's blend of the two forms.
    if not (found := _URL.match(text) or _SCP.match(text)):
        return None
    scheme, host, path = found["scheme"].lower(), found["host"], found["path"].rstrip("/")
    if scheme and scheme not in GIT_SCHEMES:
        raise InputError(f"{scheme}:// is not a way to a repository: use one of {', '.join(GIT_SCHEMES)}")
    login = f"{quote(found['login'], safe=':%')}@" if found["login"] else ""
    if not (text.isprintable() and (scheme == "file" or _HOST.fullmatch(host))) or login.startswith("-"):
        # The text is not repeated: a password with a slash in it ends up here.
        raise InputError("the URL is malformed: check its host, and percent-encode any password in it")
    site = host.lower().removeprefix("www.")
    if site == _RAW_GITHUB:
        site, path = _GITHUB, re.sub(r"^/[^/]+/[^/]+", r"\g<0>/raw", path)
    host = _GITHUB if site == _GITHUB else host
    start = f"{scheme}://{login}{host}" if scheme else f"{login}{host}:"
    if scheme in ("http", "https"):
        if page := _page(start, path):
            return page
        if ARCHIVE_ENDING.search(path) or MARKDOWN_ENDING.search(path) or re.search("/(?:zip|tar)ball(?:/|$)", path):
            return Download(start + path, without_credentials(start + path), query=found["query"] or "")
        if site == _GITHUB and path.partition("@")[0].count("/") != 2:
            where = without_credentials(start + path)
            raise InputError(f"{where} is not a repository, or a folder, file, commit or pull request of one")
    # On a page, what follows # is a heading.
    is_heading = (found["query"] or "").startswith("?tab=") or found["fragment"] == "readme"
    return replace(_repository(start, path, "" if is_heading else found["fragment"] or ""), query=found["query"] or "")


def _page(start: str, path: str) -> Repository | None:
    if not (found := _PAGE.fullmatch(path)) or path.endswith(".git"):
        return None
    url = start + found["repository"]
    for pattern, ref in _PAGES:
        if page := re.fullmatch(pattern, found["page"]):
            return _checked(Repository(url, without_credentials(url), ref.format(page["it"]), ref_runs_on=True))
    return None


def _repository(start: str, path: str, fragment: str) -> Repository:
    """`@REF` and `#subdirectory=` are pip's way, and `#REF` is npm's."""
    path, *after = re.split(r"(?<=[^/])@", path, maxsplit=1)
    settings = parse_qs(fragment)
    ref = after[0] if after else "" if settings else fragment
    folder = settings.get("subdirectory", [""])[0].strip("/")
    return _checked(Repository(start + path, without_credentials(start + path), ref, folder))


def _checked(repository: Repository) -> Repository:
    ref = unquote(repository.ref)
    if not (ref + repository.path).isprintable():
        raise InputError(f"the ref or the folder after {repository.shown} has a control character in it: remove that")
    return replace(repository, ref=ref)
