#!/bin/bash
# Runs `fam-run FILE --check ARGS...` at each point of a kernel file, and fails if
# a result is wrong or ptxas reports a spill.
# Usage: each-point.sh KERNELS.mlir NAME-PATTERN FILE ARGS...
set -euo pipefail
kernels=$1 pattern=$2
shift 2
points=$(sed -n 's/^family.instance @\([a-z0-9_]*\) of .*/\1/p' "$kernels" | grep -E "$pattern")
for point in $points; do
  echo "point $point"
  log=$(fam-run "$@" --check --verbose --point="$point" 2>&1) || { echo "$log"; exit 1; }
  if grep -E '[1-9][0-9]* bytes spill' <<<"$log"; then exit 1; fi
done
