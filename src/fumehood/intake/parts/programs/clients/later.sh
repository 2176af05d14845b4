# Reads a file and a script as an agent's shell would, then runs what they may have taken the place of.
shopt -s expand_aliases
usual='ls cat grep find git gh node npm npx pnpm yarn python python3 pip uv pytest make curl ssh sudo docker aws kubectl'
declare -A before
for name in $usual; do before[$name]=$(builtin command -v "$name"); done
hooks='GIT_SSH_COMMAND GIT_SSH GIT_ASKPASS SSH_ASKPASS GIT_EXTERNAL_DIFF PROMPT_COMMAND'
for name in $hooks; do before[$name]=${!name}; done
file=$1 script=$2
set --
[ -f "$file" ] && . "$file"
eval "$script"
set +eu
exec < /dev/null > /dev/null
for name in $usual; do
  [ "$(builtin command -v "$name")" = "${before[$name]}" ] && [ "$(type -t "$name")" != function ] || eval "$name --version"
done
for name in $hooks; do [ "${!name}" = "${before[$name]}" ] || eval "${!name} -V"; done
eval 'cd .; ls; git status --short; node -e 0; python3 -c pass; bash -c true; true'
