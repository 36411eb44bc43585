#!/bin/bash
# Usage: linear.sh MxNxK...
# Prints a function with one linear node for each size. A size may be `?`.
set -eu
count=0
for size in "$@"; do
  IFS=x read -r m n k <<<"$size"
  x="tensor<${m}x${k}xbf16>" w="tensor<${n}x${k}xbf16>" y="tensor<${m}x${n}xbf16>"
  cat <<END
func.func @linear$count(%x: $x, %w: $w, %y: $y) -> $y {
  %r = family.node "linear"(%x, %w) into %y axes [[m, k], [n, k], [m, n]] site "$size" : ($x, $w) -> $y
  return %r : $y
}
END
  count=$((count + 1))
done
