// What linalg cannot say. The torch.compile backend puts this before a function that launches it.

!element = !family.element<"element">
!indices = !family.view<[a, j, d], i64>
!updates = !family.view<[a, j, d], element>
!destination = !family.view<[a, s, d], element>

// Update j joins the element of the destination that its index names along s, which must exist.
// A unit takes the updates in their order, so every result repeats bit for bit.
family.kernel @scatter(%indices: !indices, %updates: !updates, %destination: !destination)
    over #family.partitioning<space(a=? d=?) launch_units(d a, 32x4)>
    defaults {element = f32} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %outer = family.extent %destination[a] : !destination
  %inner = family.extent %destination[d] : !destination
  %steps = family.extent %updates[j] : !updates
  family.for %unit {
    %a = family.origin %unit[a]
    %d = family.origin %unit[d]
    %has_a = arith.cmpi ult, %a, %outer : index
    %has_d = arith.cmpi ult, %d, %inner : index
    %inside = arith.andi %has_a, %has_d : i1
    scf.if %inside {
      scf.for %j = %c0 to %steps step %c1 {
        %index = family.read %indices[%a, %j, %d] : !indices -> i64
        %s = arith.index_cast %index : i64 to index
        %new = family.read %updates[%a, %j, %d] : !updates -> !element
        %old = family.read %destination[%a, %s, %d] : !destination -> !element
        %joined = family.apply "join"(%old, %new) : (!element, !element) -> !element
        family.write %joined, %destination[%a, %s, %d] : !element, !destination
      }
    }
  }
}
