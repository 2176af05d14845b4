"""The commands that exist. It imports next to nothing."""

from fumehood.apps.cli.examples import examples

# Each one's function, as a module of this package and a name in it, and what it does.
COMMANDS = {
    "scan": ("scan", "scan", "Run a target in a chamber, and give a verdict."),
    "list": ("stored", "list_scans", "List stored scans, newest first."),
    "show": ("stored", "show", "Show a stored scan, with its evidence."),
    "judge": ("stored", "judge_again", "Judge a stored scan's evidence again."),
    "diff": ("diff", "diff", "Show what a new version does that the old one did not."),
    "batch": ("batch", "batch", "Scan a list of targets, and print an approval sheet."),
    "certificates": ("batch", "certificates", "Make the certificates of a cluster for batches."),
    "scheduler": ("batch", "scheduler", "Run a cluster's scheduler."),
    "worker": ("batch", "worker", "Scan for a cluster."),
    "sign": ("signing", "sign", "Sign a report, its evidence and the artifact's digest."),
    "verify": ("signing", "verify", "Check a signed report."),
    "serve": ("serve", "serve", "Serve the web console and the HTTP API, to this machine only."),
    "tui": ("tui", "tui", "Watch or replay a scan in the terminal."),
    "mcp": ("mcp", "mcp", "Serve MCP, so that an agent can check before it installs."),
    "prune": ("prune", "prune", "Free disk space: cut the cache down and, if asked, the store."),
    "doctor": ("doctor", "doctor", "Try each prerequisite, and say how to mend what fails."),
    "profile": ("doctor", "profile", "Print what a chamber contains, and what it does not."),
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


def overview() -> str:
    width = max(map(len, COMMANDS))
    rows = (f"  {name:{width}}  {summary}" for name, (_, _, summary) in COMMANDS.items())
    return "\n".join((_HEAD, *rows, "", examples("")))
