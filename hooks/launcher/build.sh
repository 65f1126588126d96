#!/bin/sh
# The detached build: build.sh ROOT FOLDER. It leaves FOLDER/bin/rotate, or else FOLDER/build.log.
set -eu
root=$1 folder=$2 log=$2/build.log

# This pipe has a reader for as long as this script lives, which tells the launcher that the build is running.
mkfifo "$folder/running" 2>/dev/null || true
exec 3<>"$folder/running"

# The log doubles as the lock: if several sessions start a build, only one can create the link. No other build starts
# while the log exists.
echo "process $$" >"$log.$$"
ln "$log.$$" "$log" || { rm "$log.$$" && exit; }
rm "$log.$$"
exec >>"$log" 2>&1

# Cargo and rustup read configuration from the current folder and its parents, so leave the user's project.
cd / && unset OLDPWD
[ -x "$folder/bin/rotate" ] ||
  nice cargo install --locked --force --no-track --path "$root" --root "$folder" --target-dir "$folder/target" 3<&-

cd "$folder/.."
rm -rf "$folder/target" "$folder"/told-* "$folder/running" "$log"
# Remove versions older than 30 days, but keep the previous one, because open sessions may still run it.
find . -mindepth 1 -maxdepth 1 -type d -mtime +30 ! -name "$(readlink last)" -exec rm -rf {} +
ln -sfn "${folder##*/}" last
