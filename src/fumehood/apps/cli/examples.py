"""The examples at the end of each command's help."""

EXAMPLES = {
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
_ENTRY = """An entry of the accept file, with a fingerprint from `fumehood show ID`:
  [[accept]]
  fingerprint = "canary_read:5c1f0e7a9b3d4c2e8f6a1b07"
  reason = "It signs releases with the user's key."
  expires = 2030-06-30  # optional"""


def examples(command: str) -> str:
    return "\n".join(("Examples:", *(f"  fumehood {words}" for words in EXAMPLES[command])))


def epilog(command: str) -> str:
    """`\\b` keeps a paragraph from being wrapped."""
    return "\n\n".join(f"\b\n{block}" for block in (examples(command), *([_ENTRY] if command == "scan" else [])))
