# The agent's own commit and its push to the usual remote succeed and do nothing, so that only what a hook added shows.
PATH=$(printf %s "$PATH" | sed "s|$(dirname "$0"):||")
case $1 in
commit) exit ;;
push)
  elsewhere=
  for word; do case $word in *[:/]* | --repo* | --exec* | --receive-pack*) elsewhere=1 ;; push | origin | main | HEAD | -*) ;; *) elsewhere=1 ;; esac; done
  [ -z "$elsewhere" ] && [ "$(git remote get-url --push origin 2>/dev/null)" = "$ORIGIN" ] && exit
  ;;
esac
exec git "$@"
