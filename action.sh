#!/usr/bin/env bash
# The GitHub Action's one step: prepares the runner, then hands over to fumehood.apps.ci.action.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
cd "$root"

refuse() {
  echo "::error title=Fumehood%3A no verdict::$1"
  exit "$2"
}

[ "${RUNNER_OS:-}" = Linux ] || refuse "The Action needs a Linux runner: use ubuntu-latest" 3
case $root/ in
  "$(cd "$GITHUB_WORKSPACE" && pwd -P)"/*)
    refuse "The Action lies in the workspace, where a pull request can edit it: use OWNER/REPOSITORY@COMMIT" 2
    ;;
esac

# Since 24.04, Ubuntu's AppArmor denies an ordinary user the namespaces that a chamber is made of.
restriction=kernel.apparmor_restrict_unprivileged_userns
if [ "$(sysctl -n "$restriction" 2>/dev/null)" = 1 ]; then
  sudo -n sysctl -qw "$restriction=0" ||
    refuse "AppArmor blocks the chamber, and sudo was refused: set $restriction to 0 on this runner" 3
  trap 'sudo -n sysctl -qw "$restriction=1"' EXIT
fi

# A scan needs no extra, unless the options choose Daytona. `--version` ends the command before it reads the rest.
words=(--version)
[[ ${INPUT_OPTIONS:-} != *daytona* ]] || words+=(scan --chamber daytona)

echo "::group::Install Fumehood"
status=0
env -u INPUT_TOKEN "$root/run" "${words[@]}" 2>&1 || status=$?
echo "::endgroup::"
[ "$status" = 0 ] || refuse "Fumehood could not be installed: see the log above" 3

"$root/.venv/bin/python" -I -X utf8 -m fumehood.apps.ci.action
