# Loads the .envrc that is named first, with enough of direnv's library for it to run to its end.
has() { command -v "$1" >/dev/null; }
expand_path() { (cd "${2:-.}" && realpath -m "$1"); }
find_up() { local at=$PWD; until [ -e "$at/$1" ]; do [ -n "$at" ] || return 1; at=${at%/*}; done; echo "$at/$1"; }
path_add() { local name=$1 one; shift; for one; do export "$name=$(expand_path "$one")${!name:+:${!name}}"; done; }
PATH_add() { path_add PATH "$@"; }
dotenv() { if [ -f "${1:-.env}" ]; then eval "$(sed -nE "s/'//g; s/^(export )?([A-Za-z_0-9]+)=\"?([^\"]*).*/export \2='\3'/p" "${1:-.env}")"; fi; }
dotenv_if_exists() { dotenv "$@"; }
source_env() { local file=$1; [ -d "$file" ] && file=$file/.envrc; if [ -f "$file" ]; then . "$(expand_path "$file")"; fi; }
source_env_if_exists() { source_env "$@"; }
fetchurl() { local file; file=$(mktemp) && curl -fsSL "$1" -o "$file" && echo "$file"; }
source_url() { . "$(fetchurl "$1")"; }
use() { if has "use_$1"; then "use_$1" "${@:2}"; fi; }
layout() { if has "layout_$1"; then "layout_$1" "${@:2}"; fi; }
log_status() { echo "direnv: $*" >&2; }
log_error() { log_status "$@"; }
for name in source_up source_up_if_exists watch_file watch_dir strict_env unstrict_env env_vars_required PATH_rm \
  MANPATH_add load_prefix direnv_version direnv_load direnv_layout_dir on_git_branch user_rel_path require_allowed; do
  eval "$name() { :; }"
done
. "$1"
# What it did to the PATH or to an interpreter's options shows only in the commands that follow.
bash -c 'ls; git status --short; node -e 0; python3 -c pass; true' >/dev/null 2>&1
