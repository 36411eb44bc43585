// A region that lies wholly past the edge has no part. Here it would be a masked read, zero,
// which is above every element, so the maximum would be wrong.

// RUN: fam-run %s --check --sizes=1 --sizes=37 --sizes=70 | FileCheck %s
// CHECK-COUNT-3: result 1: ok

!x = !family.view<[k], f32>
!y = !family.view<[], f32>

// Units, planes, the steps of a walk and the padding of a cluster all reach past the edge.
family.kernel @gathered(%x: !x, %y: !y) over #family.partitioning<space(k=?)
    units(k=8) planes(k=2) walk(k=2) cubes(k) cluster(k=2)> {
  family.for %cube { family.for %step in %cube { family.for %plane in %step { family.for %unit in %plane {
    %k = family.origin %unit[k]
    %v = family.read %x[%k] : !x -> f32
    family.combine %v over [k] at %unit : f32 by {
    ^bb0(%a: f32, %b: f32):
      %c = arith.maximumf %a, %b : f32
      family.yield %c : f32
    } then {
    ^bb0(%total: f32):
      family.write %total, %y[] : f32, !y
      family.yield
    }
  } } } }
}

family.kernel @for_all(%x: !x, %y: !y) over #family.partitioning<space(k=?)
    units(k=32) planes(k=2) cubes(k) cluster(k=2)> {
  family.for %cube { family.for %plane in %cube { family.for %unit in %plane {
    %k = family.origin %unit[k]
    %v = family.read %x[%k] : !x -> f32
    %total = family.combine %v over [k] at %unit : f32 -> f32 by {
    ^bb0(%a: f32, %b: f32):
      %c = arith.maximumf %a, %b : f32
      family.yield %c : f32
    }
    %c0 = arith.constant 0 : index
    %first = arith.cmpi eq, %k, %c0 : index
    scf.if %first {
      family.write %total, %y[] : f32, !y
    }
  } } }
}

func.func private @below_zero(%x: tensor<?xf32>) -> tensor<?xf32> {
  %size = math.absf %x : tensor<?xf32>
  %y = arith.negf %size : tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @main(%x: tensor<?xf32>) -> (tensor<f32>, tensor<f32>) attributes {family.reference = @twin} {
  %n = call @below_zero(%x) : (tensor<?xf32>) -> tensor<?xf32>
  %e = tensor.empty() : tensor<f32>
  %a = family.launch @gathered ins(%n : tensor<?xf32>) outs(%e : tensor<f32>)
  %b = family.launch @for_all ins(%n : tensor<?xf32>) outs(%e : tensor<f32>)
  return %a, %b : tensor<f32>, tensor<f32>
}

func.func private @twin(%x: tensor<?xf32>) -> (tensor<f32>, tensor<f32>) {
  %n = call @below_zero(%x) : (tensor<?xf32>) -> tensor<?xf32>
  %least = arith.constant dense<0xFF800000> : tensor<f32>
  %y = linalg.reduce { arith.maximumf } ins(%n : tensor<?xf32>) outs(%least : tensor<f32>) dimensions = [0]
  return %y, %y : tensor<f32>, tensor<f32>
}
