#!/usr/bin/env bash
# readme_project.sh FOLDER: lays out the README's project there, as a reader would.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)

first_block() { awk -v fence='```'"$1" '/^```$/ && on { exit } on; $0 == fence { on = 1 }' "$source/README.md"; }

mkdir -p "$1"
first_block cpp >"$1/main.cpp"
first_block cmake >"$1/CMakeLists.txt"
ln -s "$source" "$1/troupe"
