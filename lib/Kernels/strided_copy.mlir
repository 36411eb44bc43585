// y = x, whatever the strides of each. It is no family: the compiler launches it
// for the copies that are left after bufferisation, on integers of the elements'
// width. An axis that starts with _ gives its name to none of an entry's sizes.

!any = !family.view<[_a, _b, _c, _d, _e, _f, _m, _n], bits>
!rows = !family.tile<[_m, _n], bits>

family.kernel @strided_copy(%x: !any, %y: !any)
    over #family.partitioning<space(_a=? _b=? _c=? _d=? _e=? _f=? _m=? _n=?)
        leaf(_m=tile_m _n=tile_n) plane_groups(4, _m=1) cubes(_n _m) batches(_a _b _c _d _e _f)>
    defaults {bits = i32} {
  family.for %cube {
    %values = family.load %x at %cube : !any -> !rows
    family.store %values, %y at %cube : !rows, !any
  }
}

// In the order of `tile_n`. A copy takes the first that is as wide as its rows.
family.instance @strided_copy_256x4 of @strided_copy {tile_m = 256, tile_n = 4}
family.instance @strided_copy_64x16 of @strided_copy {tile_m = 64, tile_n = 16}
family.instance @strided_copy_8x128 of @strided_copy {tile_m = 8, tile_n = 128}

!line = !family.view<[_n], bits>

family.kernel @strided_copy_line(%x: !line, %y: !line)
    over #family.partitioning<space(_n=?) leaf(_n=1024) plane_groups(4, _n=1) cubes(_n)>
    defaults {bits = i32} {
  family.for %cube {
    %values = family.load %x at %cube : !line -> !family.tile<[_n], bits>
    family.store %values, %y at %cube : !family.tile<[_n], bits>, !line
  }
}
