#!/usr/bin/env bash
# The experiments of Yi, "Internal node bagging", on a shorter schedule. The paper's is
# --epochs=200 for MNIST and 300 for the others, with five seeds.
source "$(dirname "$0")/common.sh"

short=(--recipe=bagging-paper --epochs=50 --seeds=1,2,3,4)
all=--bagging=none,dropout,probably,single,scale

if has mnist; then
  experiment width "$data/mnist" "${short[@]}" $all --width=32,64,128,256,512,1024
  experiment group "$data/mnist" "${short[@]}" --bagging=probably,single,scale --width=32,128 \
    --group=2,4,8,16
  experiment averaging "$data/mnist" "${short[@]}" --bagging=probably,single --width=32,128 \
    --average-every=1,2,5,10,25,50
fi
for set in cifar10 svhn; do
  if has $set; then experiment $set "$data/$set" "${short[@]}" $all --width=0.25,0.5,1; fi
done
exit $status
