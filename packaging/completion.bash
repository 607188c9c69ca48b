# shellcheck shell=bash
# Commands and flags are read from --help, so they cannot fall out of step. Anything else completes as a file name.
_precedent() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  if [[ $COMP_CWORD -eq 1 ]]; then
    choices=$("$1" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z]*\).*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE '^  (-h,)?--[a-z-]+' | grep -oE -- '--.*')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _precedent precedent
