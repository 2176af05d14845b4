"""The commands that exist, and the examples in their help. It imports next to nothing."""

# Each one's function, as a module of this package and a name in it, and what it does.
COMMANDS = {
    "scan": ("scanning", "scan", "Run a target in a chamber, and give a verdict."),
    "list": ("stored", "list_scans", "List stored scans, newest first."),
    "show": ("stored", "show", "Show a stored scan, with its evidence."),
    "judge": ("stored", "judge_again", "Judge a stored scan's evidence again."),
    "diff": ("scanning", "diff", "Show what a new version does that the old one did not."),
    "batch": ("batch", "batch", "Scan a list of targets, and print an approval sheet."),
    "certificates": ("batch", "certificates", "Make the certificates of a cluster for batches."),
    "scheduler": ("batch", "scheduler", "Run a cluster's scheduler."),
    "worker": ("batch", "worker", "Scan for a cluster."),
    "sign": ("stored", "sign", "Sign a report, its evidence and the artifact's digest."),
    "verify": ("stored", "verify", "Check a signed report."),
    "serve": ("servers", "serve", "Serve the web console and the HTTP API, to this machine only."),
    "tui": ("scanning", "tui", "Watch or replay a scan in the terminal."),
    "mcp": ("servers", "mcp", "Serve MCP, so that an agent can check before it installs."),
    "prune": ("prune", "prune", "Free disk space: cut the cache down and, if asked, the store."),
    "doctor": ("doctor", "doctor", "Try each prerequisite, and say how to mend what fails."),
    "profile": ("doctor", "profile", "Print what a chamber contains, and what it does not."),
}
_EXAMPLES = {
    "": ("scan npm:@modelcontextprotocol/server-memory", "scan --installed", "doctor", "scan --help"),
    "scan": (
        "scan .",
        "scan skill.zip --prove",
        "scan pypi:mcp-server-git -- --repository .",
        "scan ./server --secret WIKI_TOKEN@api.wiki.test --env WIKI_SPACE=docs",
        "scan . --format sarif --output ../report.sarif --accept ../accept.toml",
    ),
    "list": ("list",),
    "show": ("show 7f3a", "show 7f3a --format html --output report.html", "show 7f3a --events --format json"),
    "judge": ("judge 7f3a", "judge 7f3a --fail-on exposure --format json"),
    "diff": ("diff npm:some-server@1.0.0 npm:some-server@1.1.0", "diff 7f3a ./server"),
    "batch": (
        "batch servers.txt --output reports",
        "batch servers.csv --output today --against yesterday",
        "batch servers.csv --output reports --scheduler 10.0.0.1:8786 --tls keys",
    ),
    "certificates": ("certificates keys",),
    "scheduler": ("scheduler 10.0.0.1:8786 --tls keys",),
    "worker": ("worker 10.0.0.1:8786 --tls keys --jobs 4",),
    "sign": ("sign report.json --key private.pem",),
    "verify": ("verify report.json --key public.pem", "verify report.json --key public.pem --artifact ./server"),
    "prune": ("prune", "prune --cache-size 0", "prune --keep-days 90 --keep-scans 100 --dry-run"),
    "doctor": ("doctor", "doctor --chamber docker"),
    "profile": ("profile",),
    "tui": ("tui ./server", "tui 7f3a", "tui"),
    "serve": ("serve", "serve --root ~/Downloads --port 0"),
    "mcp": ("mcp --root ~/Downloads/samples --evidence ~/fumehood-agent",),
}
_HEAD = """Usage: fumehood [OPTIONS] COMMAND [ARGS]...

  Run a server, skill, plugin or repository in a chamber full of fake
  credentials, and report what it did.

Options:
  --version             Print the version.
  --install-completion  Install completion for the current shell.
  --show-completion     Print the completion script for the current shell.
  --help                Show this message and exit.

Commands:"""
_ACCEPT_ENTRY = """An entry of the accept file, with a fingerprint from `fumehood show ID`:
  [[accept]]
  fingerprint = "canary_read:5c1f0e7a9b3d4c2e8f6a1b07"
  reason = "It signs releases with the user's key."
  expires = 2030-06-30  # optional"""


def _examples(command: str) -> str:
    return "\n".join(("Examples:", *(f"  fumehood {words}" for words in _EXAMPLES[command])))


def epilog(command: str) -> str:
    """`\\b` keeps a paragraph from being wrapped."""
    blocks = [_examples(command), _ACCEPT_ENTRY] if command == "scan" else [_examples(command)]
    return "\n\n".join(f"\b\n{block}" for block in blocks)


def overview() -> str:
    width = max(map(len, COMMANDS))
    rows = (f"  {name:{width}}  {summary}" for name, (_, _, summary) in COMMANDS.items())
    return "\n".join((_HEAD, *rows, "", _examples("")))
