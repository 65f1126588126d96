# shellcheck shell=sh disable=SC2154 # Set by not-ready.sh.
# Gives the user $advice: once unasked, and in answer to every command.

[ -n "$host" ] || { printf 'rotate is not ready: %s\n' "$advice" >&2 && exit 2; }

# say CLAUDES_FORMAT COPILOTS_FORMAT TEXT
say() {
  [ "$host" = claude ] && format=$1 || format=$2
  # shellcheck disable=SC2059
  printf "$format\n" "$(printf %s "$3" | LC_ALL=C tr '\001-\037' ' ' | LC_ALL=C sed 's/[\\"]/\\&/g')"
}

# True once for each state of each attempt, and never in print mode, where nobody would read the line.
is_news() {
  case $host,${CLAUDE_CODE_ENTRYPOINT-},${COPILOT_LOADER_PID-} in claude,sdk* | copilot,*,) return 1 ;; esac
  [ -n "$folder" ] && (set -C && true >"$folder/told-$state$builder") 2>/dev/null
}

# Quotes within a JSON string are escaped, so only the prompt's own first word can match.
is_command() {
  typed='/rotate(:rotate)?( |"|\\[nt])'
  expanded='The user explicitly invoked the \\"/rotate\\" skill\..*</skill-context>(\\n| )*"'
  [ "$(LC_ALL=C grep -Ec '"prompt": ?"(\[\[PLAN\]\] )?('"$typed|$expanded)")" != 0 ]
}

if [ -n "$last" ]; then
  # A hook has one reply, so the line waits for an event on which the binary is silent.
  reply=$(PATH=$users_path exec "$last" "$@") advice="the earlier version keeps running; $advice"
  [ -z "$reply" ] || { printf '%s\n' "$reply" && exit; }
elif is_command; then
  say '{"decision":"block","reason":"%s","hookSpecificOutput":{"hookEventName":"UserPromptSubmit","suppressOriginalPrompt":true}}' \
    '{"handled":true,"responseContent":"%s","handledBy":"rotate"}' "rotate is not ready: $advice"
  # The answer has said all that the line would.
  is_news
  exit
fi
is_news && say '{"systemMessage":"%s"}' '{"type":"progress","message":"%s"}' "rotate: $advice"
