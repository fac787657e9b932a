#!/usr/bin/env bash
# shell.sh BIN FILES PAGE...: holds the manual's shell blocks, in ./snippets.sh, to the command.
set -uo pipefail
PATH=$1:$PATH
files=$2
status=0

refuse() {
  echo "$1: error: $2" >&2
  status=1
}

# Those that open a line of the help, and not those in its examples.
options_of() { troupe "$1" --help | grep -E '^ {1,12}-' | grep -oE -- '--[a-z-]+'; }

commands=$(troupe --help | sed -nE '/^subcommands/I,/^$/s/^  ([a-z]+) .*/\1/p')
declare -A options
for command in $commands; do
  options[$command]=$(options_of "$command")
  for option in ${options[$command]}; do
    [[ $option == --help ]] || grep -qE -- "$option([^a-z-]|$)" "${@:3}" ||
      refuse "troupe $command" "no page names $option"
  done
done

has_option() {
  grep -qx -- "$3" <<<"${options[$2]:-}" || refuse "$1" "there is no troupe $2 $3"
}

run() {
  local scratch=${files}_for_shell block output
  block=$(cat)
  rm -rf "$scratch"
  cp -r "$files" "$scratch"
  output=$(cd "$scratch" && bash -euo pipefail -c "$block" 2>&1) || refuse "$1" "$output"
}

source ./snippets.sh
exit $status
