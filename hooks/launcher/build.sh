#!/bin/sh
# The detached build: build.sh ROOT FOLDER. It leaves FOLDER/bin/rotate, or else FOLDER/build.log.
set -eu
root=$1 folder=$2 log=$2/build.log

# The log is the lock: of several sessions, one can make the link. While it exists, nobody builds again.
echo "process $$" >"$log.$$"
ln "$log.$$" "$log" || { rm "$log.$$" && exit; }
rm "$log.$$"
exec >>"$log" 2>&1

# Cargo and rustup obey files in the current folder and above it.
cd / && unset OLDPWD
[ -x "$folder/bin/rotate" ] ||
  nice cargo install --locked --force --no-track --path "$root" --root "$folder" --target-dir "$folder/target"

cd "$folder/.."
rm -rf "$folder/target" "$folder"/told-* "$log"
# Open sessions may still run an older version, above all the one before this.
find . -mindepth 1 -maxdepth 1 -type d -mtime +30 ! -name "$(readlink last)" -exec rm -rf {} +
ln -sfn "${folder##*/}" last
