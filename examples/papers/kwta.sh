#!/usr/bin/env bash
# Tables 2 and 3 of Agarap and Azcarraga, "k-Winners-Take-All Ensemble Neural Network".
source "$(dirname "$0")/common.sh"

grid=(--recipe=kwta-paper --method=kwta,moe,moe-hard,cooperative --members=2,3,4,5 --delay=0,3,5,7
  --seeds=42,1234,73,1024,86400,31415,2718,30,22,17)

experiment wdbc "$root/examples/data/wdbc.csv" "${grid[@]}" \
  --target=diagnosis --holdout=0.3 --oversample --batch=40
for set in mnist fashion-mnist kmnist; do
  if has $set; then experiment $set "$data/$set" "${grid[@]}"; fi
done

# Each member's precision by class. Without any launcher, which may have more ranks than members.
alone=${troupe[*]: -1}
for set in mnist kmnist; do
  [[ -d $data/$set ]] || continue
  for members in 2 3 4 5; do
    name=$out/$set-$members-members
    "$alone" train "$data/$set" --recipe kwta-paper --members $members --seed 42 \
      --out "$name.safetensors"
    "$alone" evaluate "$name.safetensors" "$data/$set" --report "$name.html" >"$name.txt"
  done
done
exit $status
