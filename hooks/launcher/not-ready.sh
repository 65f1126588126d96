# shellcheck shell=sh disable=SC2154 # The launcher sets root, version, builds and found.
# What the launcher does when it has no binary of its version: start one build, run the previous binary meanwhile, and
# tell the user. This is a shell script because the Rust binary does not exist yet.

host='' last='' folder='' builder='' users_path=$PATH
find_built -x last/bin/rotate && last=$found

# Only a session's start and a prompt check on the build. Every other event stays fast and prints nothing.
case $* in
  "hook claude SessionStart" | "hook claude UserPromptSubmit" | "hook copilot userPromptSubmitted") host=$2 ;;
  *)
    [ -z "$last" ] || exec "$last" "$@"
    # Read all of the payload before exiting, because the host may still be writing it.
    [ "${1-}" != hook ] || { command -p cat >/dev/null; exit; }
    ;;
esac

# shellcheck source=hooks/launcher/outside-project.sh
. "$root/hooks/launcher/outside-project.sh"

case $host,${CLAUDE_PLUGIN_DATA-} in
  ?*,/*) folder=$CLAUDE_PLUGIN_DATA/$builds/$version && { mkdir -p "$folder" 2>/dev/null || folder=; } ;;
  ,*) find_built -e "$version/build.log" && folder=${found%/*} ;;
esac
log=$folder/build.log cargo=$(command -v cargo)

# The build gets only the variables listed here, so it sees neither the host's API keys nor the open project's compiler
# settings.
start_build() {
  set -- /bin/sh "$root/hooks/launcher/build.sh" "$root" "$folder"
  for name in HOME PATH TMPDIR CARGO_HOME RUSTUP_HOME SSL_CERT_FILE SSL_CERT_DIR CARGO_HTTP_CAINFO CARGO_HTTP_PROXY \
    HTTPS_PROXY https_proxy http_proxy ALL_PROXY all_proxy NO_PROXY no_proxy; do
    eval "[ -z \"\${$name-}\" ] || set -- \"$name=\$$name\" \"\$@\""
  done
  # setsid, or nohup on macOS, lets the build outlive the terminal. This line waits only until the build has its log.
  : "$("$(command -v setsid || echo nohup)" env -i "$@" </dev/null 2>/dev/null &)"
}
[ -n "$host" ] && [ -n "$folder" ] && [ -n "$cargo" ] && [ -f "$root/Cargo.toml" ] && [ ! -e "$log" ] && start_build

# The process id alone proves nothing, because after a reboot another program may have it. But the build holds a pipe
# open, and a write to a pipe fails when nobody does. Opening it for reading too, for a moment, avoids a wait.
is_building() {
  pipe=$folder/running
  (kill -0 "$builder" && [ -e "$pipe" ] && exec 4<>"$pipe" && exec 5>"$pipe" && exec 4<&- && echo >&5) 2>/dev/null
}

bundle="or, with no Rust, remove the marketplace and add it again with #release after the repository's URL"
if [ ! -f "$root/Cargo.toml" ]; then
  state=no-source advice="this copy of the plugin has no binary that runs here, and no source. Install it again; or, to build it here, add the repository's URL without #release as the marketplace."
elif [ -n "$folder" ] && { read -r _ builder <"$log"; } 2>/dev/null && is_building; then
  state=building advice="a build of version $version has started in the background. It takes a few minutes, and then works with no further step. Its log is $log"
elif [ -n "$builder" ]; then
  state=failed advice="the build of version $version failed or was stopped. Fix the error that its log shows, and delete the log to try again; $bundle. The log is $log"
elif [ -z "$cargo" ]; then
  state=no-cargo advice="version $version has to be built, and cargo was not found. Install Rust (https://rustup.rs), and the build starts with your next prompt; $bundle."
else
  state=unstarted advice="version $version is not built yet. The build starts with your next prompt in a host that has the plugin, if the plugin's data folder can be written."
fi
# The build may have finished in the meantime.
find_built -x "$version/bin/rotate" && PATH=$users_path exec "$found" "$@"

# shellcheck source=hooks/launcher/tell.sh
. "$root/hooks/launcher/tell.sh"
