"""Prints a launch of each math function named, with its twin: functions.py TYPE NAME..."""

import sys

element, *names = sys.argv[1:]
kind = f"tensor<4096x{element}>"
print("""family.kernel @apply(%x: !family.view<[i], t>, %y: !family.view<[i], t>)
    over #family.partitioning<space(i=?) leaf(i=128) cubes(i)> {
  family.for %cube {
    %v = family.load %x at %cube : !family.view<[i], t> -> !family.tile<[i], t>
    %r = family.policy "body"(%v) at %cube : (!family.tile<[i], t>) -> !family.tile<[i], t>
    family.store %r, %y at %cube : !family.tile<[i], t>, !family.view<[i], t>
  }
}""")
for name in names:
    body = f"%four = arith.constant 4.0 : {element}\n%b = arith.mulf %a, %four : {element}\n"
    positive = "log" in name or "sqrt" in name
    body += f"%c = math.absf %b : {element}\n" * positive
    body += f"%r = math.{name} %{'c' if positive else 'b'} : {element}"
    print(f"""func.func @{name}(%x: {kind}) -> {kind}
    attributes {{family.reference = @{name}_twin}} {{
  %empty = tensor.empty() : {kind}
  %y = family.launch @apply ins(%x : {kind}) outs(%empty : {kind}) policy "body" {{
  ^bb0(%a: {element}):
    {body}
    family.yield %r : {element}
  }}
  return %y : {kind}
}}
func.func private @{name}_twin(%x: {kind}) -> {kind} {{
  %empty = tensor.empty() : {kind}
  %y = linalg.map ins(%x : {kind}) outs(%empty : {kind}) (%a: {element}, %unused: {element}) {{
    {body}
    linalg.yield %r : {element}
  }}
  return %y : {kind}
}}""")
