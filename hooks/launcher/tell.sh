# shellcheck shell=sh disable=SC2154 # Set by not-ready.sh.
# Shows the user $advice: once as a notice, and as the answer to every command.

[ -n "$host" ] || { printf 'rotate is not ready: %s\n' "$advice" >&2 && exit 2; }

# say CLAUDES_FORMAT COPILOTS_FORMAT TEXT
say() {
  [ "$host" = claude ] && format=$1 || format=$2
  # shellcheck disable=SC2059
  printf "$format\n" "$(printf %s "$3" | LC_ALL=C tr '\001-\037' ' ' | LC_ALL=C sed 's/[\\"]/\\&/g')"
}

# True only the first time for each state of each build attempt. Never true in print mode, where nobody reads a notice.
is_news() {
  case $host,${CLAUDE_CODE_ENTRYPOINT-},${COPILOT_LOADER_PID-} in claude,sdk* | copilot,*,) return 1 ;; esac
  [ -n "$folder" ] && (set -C && true >"$folder/told-$state$builder") 2>/dev/null
}

# Whether the prompt is a /rotate command. Quotes inside a JSON string are escaped, so the pattern can match only at the
# start of the real prompt.
is_command() {
  typed='/rotate(:rotate)?( |"|\\[nt])'
  expanded='The user explicitly invoked the \\"/rotate\\" skill\..*</skill-context>(\\n| )*"'
  [ "$(LC_ALL=C grep -Ec '"prompt": ?"(\[\[PLAN\]\] )?('"$typed|$expanded)")" != 0 ]
}

if [ -n "$last" ]; then
  # A hook can give only one reply, so the notice waits for an event for which the binary has none.
  reply=$(PATH=$users_path exec "$last" "$@") advice="the earlier version keeps running; $advice"
  [ -z "$reply" ] || { printf '%s\n' "$reply" && exit; }
elif is_command; then
  say '{"decision":"block","reason":"%s","hookSpecificOutput":{"hookEventName":"UserPromptSubmit","suppressOriginalPrompt":true}}' \
    '{"handled":true,"responseContent":"%s","handledBy":"rotate"}' "rotate is not ready: $advice"
  # Mark the notice as shown, because this answer has said the same.
  is_news
  exit
fi
is_news && say '{"systemMessage":"%s"}' '{"type":"progress","message":"%s"}' "rotate: $advice"
