# shellcheck shell=sh
# Removes the user's project from PATH and from the folders that a build uses, so that the project cannot run code.

project=$(cd -P "${CLAUDE_PROJECT_DIR:-.}" 2>/dev/null && pwd) home=$(cd -P "${HOME:-/}" 2>/dev/null && pwd)
# A session may start in a subfolder of its repository.
above=$project
while [ -n "$above" ] && [ "$above" != "$home" ]; do
  [ ! -e "$above/.git" ] || project=$above
  above=${above%/*}
done
# If the session started in the home folder or above it, there is no project to exclude.
case $home/ in "${project%/}"/*) project=/dev/null ;; esac

is_outside() {
  case $1 in /*) ;; *) return 1 ;; esac
  case $(cd -P "$1" 2>/dev/null && pwd)/ in / | "$project"/*) return 1 ;; esac
}
is_outside "${CARGO_HOME-}" || unset CARGO_HOME
is_outside "${RUSTUP_HOME-}" || unset RUSTUP_HOME
is_outside "${TMPDIR-}" || unset TMPDIR

# Cargo's own bin folder is added, so that Rust is found even if it was installed after the host started.
rest=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin: kept=''
while [ -n "$rest" ]; do
  is_outside "${rest%%:*}" && kept=$kept${rest%%:*}:
  rest=${rest#*:}
done
export PATH="$kept/usr/bin:/bin"
