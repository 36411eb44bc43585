#!/bin/bash
# Prints a function with one linear node. Usage: node.sh M N K
cat <<END
!x = tensor<$1x$3xf16>
!w = tensor<$2x$3xf16>
!y = tensor<$1x$2xf16>
func.func @main(%x: !x, %w: !w, %y: !y) -> !y {
  %r = family.node "linear"(%x, %w) into %y axes [[m, k], [n, k], [m, n]] : (!x, !w) -> !y
  return %r : !y
}
END
