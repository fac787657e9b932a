#!/usr/bin/env bash
# wrong_policies.sh COMPILER...: holds the compiler's errors to the comments in wrong_policies.cpp.
set -euo pipefail

output=$(LC_ALL=C "$@" -fsyntax-only wrong_policies.cpp 2>&1) || true
echo "$output"
errors=$(grep 'error: ' <<<"$output")
expected=$(sed -n 's|^ *// says: ||p' wrong_policies.cpp)

set -x
(($(wc -l <<<"$errors") == $(wc -l <<<"$expected")))
sort <<<"$expected" | uniq -c | while read -r count words; do
  (($(grep -cF "troupe: $words" <<<"$errors") == count))
done
# An error comes with the chain of calls that led to it.
(($(wc -l <<<"$output") <= 40 * $(wc -l <<<"$expected")))
