# shellcheck shell=sh
# Takes the user's project out of PATH and out of the folders that a build uses.

project=$(cd -P "${CLAUDE_PROJECT_DIR:-.}" 2>/dev/null && pwd) home=$(cd -P "${HOME:-/}" 2>/dev/null && pwd)
# A session may start in a subfolder of its repository.
above=$project
while [ -n "$above" ] && [ "$above" != "$home" ]; do
  [ ! -e "$above/.git" ] || project=$above
  above=${above%/*}
done
# A session that starts in the home folder, or above it, has no project to keep out.
case $home/ in "${project%/}"/*) project=/dev/null ;; esac

is_outside() {
  case $1 in /*) ;; *) return 1 ;; esac
  case $(cd -P "$1" 2>/dev/null && pwd)/ in / | "$project"/*) return 1 ;; esac
}
is_outside "${CARGO_HOME-}" || unset CARGO_HOME
is_outside "${RUSTUP_HOME-}" || unset RUSTUP_HOME
is_outside "${TMPDIR-}" || unset TMPDIR

# With Rust's own folder, a Rust that was installed after the host started is found too.
rest=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin: kept=''
while [ -n "$rest" ]; do
  is_outside "${rest%%:*}" && kept=$kept${rest%%:*}:
  rest=${rest#*:}
done
export PATH="$kept/usr/bin:/bin"
