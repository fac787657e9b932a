# Sourced by the two scripts beside it. Usage: SCRIPT DATA_FOLDER [OPTION...]
# The options go to `troupe compare`, and replace the script's own of the same name.
# TROUPE is the command, last, after any launcher. TROUPE_RESULTS is the folder to write to.
set -euo pipefail

[[ -d ${1:-} ]] || { echo "Name the folder that holds the data sets." >&2 && exit 2; }
data=$1
given=("${@:2}")
root=$(dirname "${BASH_SOURCE[0]}")/../..
read -ra troupe <<<"${TROUPE:-}"
((${#troupe[@]})) || troupe=("$root/build/bin/troupe")
out=${TROUPE_RESULTS:-results}
mkdir -p "$out"
# A run that diverges does so every time, so it must not keep the later experiments from running.
status=0
trap 'exit 130' INT

# Whether the data folder holds this set. It says so if not.
has() {
  [[ -d $data/$1 ]] || { echo "There is no $data/$1, so its experiments are left out." >&2 && false; }
}

# experiment NAME DATA OPTION...: leaves NAME.txt, NAME.html and the charts in NAME/.
# Each option is one word, such as --epochs=40.
experiment() {
  local name=$out/$1 option own=()
  for option in "${@:3}"; do
    [[ " ${given[*]} " == *" ${option%%=*}"[=\ ]* ]] || own+=("$option")
  done
  printf '\n== %s\n' "$1"
  "${troupe[@]}" compare "$2" "${own[@]}" "${given[@]}" --checkpoint "$out/runs.jsonl" \
    --report "$name.html" --charts "$name" | tee "$name.txt" || status=$?
  ((status <= 1)) || exit $status
}
