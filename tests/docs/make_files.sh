#!/usr/bin/env bash
# make_files.sh COMMAND FOLDER: makes the small files that the manual's snippets name.
set -euo pipefail
troupe=$1
source=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$2"/{examples,pictures}
cd "$2"

cp -r "$source/examples/data" examples
cp "$source"/tests/io/stored/{images,labels}.npy .
for part in train test; do
  cp images.npy pictures/$part-images.npy
  cp labels.npy pictures/$part-labels.npy
done

answers=(no yes) diagnoses=(healthy ill) districts=(Harbour Centre)
echo age,weight,smoker,diagnosis >patients.csv
for ((i = 0; i < 60; ++i)); do
  age=$((20 + i * 7 % 50)) smokes=$((i % 3 == 0))
  echo "$age,$((55 + i * 11 % 40)),${answers[smokes]},${diagnoses[age + 20 * smokes > 55]}"
done >>patients.csv
head -n 21 patients.csv >later.csv
cut -d, -f1-3 later.csv >new.csv

echo district,area,rent >flats.csv
for ((i = 0; i < 16; ++i)); do
  area=$((30 + i * 37 % 90))
  echo "${districts[i % 2]},$area,$((area * (12 + i % 2 * 8)))"
done >>flats.csv

"$troupe" train patients.csv --target diagnosis --members 2 --hidden 8 --out patients.safetensors \
  &>train.log || { cat train.log && exit 1; }
"$troupe" export patients.safetensors --header patients.hpp
