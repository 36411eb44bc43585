// The ops on tiles.

#ifndef FAMILY_TILEOPS_TD
#define FAMILY_TILEOPS_TD

include "family/Dialect/Family/IR/KernelBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Family_FillOp : Family_BodyOp<"fill", [Pure]> {
  let summary = "A tile with one constant everywhere";
  let description = [{
    The constant has the tile's element type.

    ```mlir
    %zero = family.fill 0.0 : f32 at %cube : !family.tile<[m, n], f32>
    ```
  }];
  let arguments = (ins TypedAttrInterface:$value, Family_RegionType:$at);
  let results = (outs Family_TileType:$result);
  let assemblyFormat = "$value `at` $at attr-dict `:` qualified(type($result))";
}

def Family_CoordinatesOp : Family_BodyOp<"coordinates", [Pure]> {
  let summary = "The coordinate of each element along the tile's one axis";
  let description = [{
    Coordinates count from the start of the space, and run on past its edge.

    ```mlir
    %columns = family.coordinates at %step : !family.tile<[s], i32>
    ```
  }];
  let arguments = (ins Family_RegionType:$at);
  let results = (outs Family_TileType:$result);
  let assemblyFormat = "`at` $at attr-dict `:` qualified(type($result))";
}

def Family_LoadOp : Family_BodyOp<"load"> {
  let summary = "Reads a region of a view into registers";
  let description = [{
    Elements past the edge read as zero. The tile may leave out an axis of the view
    on which the region's extent is 1, and is broadcast along axes the view lacks.

    ```mlir
    %t = family.load %x at %cube : !family.view<[m, n], f32> -> !family.tile<[m, n], f32>
    ```
  }];
  let arguments = (ins Arg<Family_ViewType, "", [MemRead]>:$view, Family_RegionType:$at);
  let results = (outs Family_TileType:$result);
  let assemblyFormat = [{
    $view `at` $at attr-dict `:` qualified(type($view)) `->` qualified(type($result))
  }];
}

def Family_StoreOp : Family_BodyOp<"store"> {
  let summary = "Writes a tile to a region of a view";
  let description = [{
    Elements past the edge are dropped. `--family-pipeline-stages` marks a store
    `tma` when it can go through `stmatrix` and TMA: a 16-bit tile in wgmma's
    layout, stored to an aligned view that the kernel uses for nothing else.

    ```mlir
    family.store %t, %y at %cube : !family.tile<[m, n], f32>, !family.view<[m, n], f32>
    ```
  }];
  let arguments = (ins Family_TileType:$tile, Arg<Family_ViewType, "", [MemWrite]>:$view,
    Family_RegionType:$at, UnitAttr:$tma);
  let assemblyFormat = [{
    (`tma` $tma^)? $tile `,` $view `at` $at attr-dict
    `:` qualified(type($tile)) `,` qualified(type($view))
  }];
}

def Family_StageOp : Family_BodyOp<"stage"> {
  let summary = "Brings a region of a view into shared memory";
  let description = [{
    As `family.load`, but the tile has two axes and lives in a ring of `depth`
    slots. In a kernel with fillers they run up to `depth` steps ahead of the
    planes that compute; without fillers the cube fills one slot and then uses it.
    The compiler picks the delivery: TMA, `cp.async` or plain loads. The kernel
    must not write to the view, and the whole cube must share the region.

    ```mlir
    %a = family.stage %x at %step depth(4)
        : !family.view<[m, k], bf16> -> !family.tile<[m, k], bf16>
    ```
  }];
  let arguments = (ins Arg<Family_ViewType, "", [MemRead]>:$view, Family_RegionType:$at,
    Family_Count:$depth);
  let results = (outs Family_TileType:$result);
  let assemblyFormat = [{
    $view `at` $at `depth` `(` custom<Count>($depth) `)` attr-dict
    `:` qualified(type($view)) `->` qualified(type($result))
  }];
}

def Family_CastOp : Family_BodyOp<"cast", [Pure]> {
  let summary = "Converts each element to another type";
  let description = [{
    Floats round to nearest even, and integers are signed. Instantiation removes a
    cast whose two types turn out to agree.

    ```mlir
    %p = family.cast %e : !family.tile<[q, s], f32> to !family.tile<[q, s], act>
    ```
  }];
  let arguments = (ins Family_TileType:$source);
  let results = (outs Family_TileType:$result);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `to` qualified(type($result))
  }];
}

def Family_MapOp : Family_BodyOp<"map", [Pure]> {
  let summary = "Applies a scalar body to each element";
  let description = [{
    The body holds `arith` and `math` ops, and may use scalars from outside. An
    input is broadcast along the axes it lacks; each result has all the inputs' axes.

    ```mlir
    %d = family.map %s, %peak : (!family.tile<[q, s], f32>, !family.tile<[q], f32>)
        -> !family.tile<[q, s], f32> {
    ^bb0(%x: f32, %p: f32):
      %y = arith.subf %x, %p : f32
      family.yield %y : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Family_TileType>:$inputs);
  let results = (outs Variadic<Family_TileType>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$inputs attr-dict `:` functional-type($inputs, $results) $body";
  let hasRegionVerifier = 1;
}

def Family_ReduceOp : Family_BodyOp<"reduce", [Pure]> {
  let summary = "Folds tiles along the axes that the results lack";
  let description = [{
    The body merges two sets of elements, and must be associative and commutative.
    Elements past the edge of the region count as the identity, which is given for
    each input. All inputs have the same axes, and so have all results.

    ```mlir
    %sum = family.reduce %e at %step identity [0.0 : f32]
        : (!family.tile<[q, s], f32>) -> !family.tile<[q], f32> {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      family.yield %c : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Family_TileType>:$inputs, Family_RegionType:$at,
    ArrayAttr:$identities);
  let results = (outs Variadic<Family_TileType>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $inputs `at` $at `identity` $identities attr-dict
    `:` functional-type($inputs, $results) $body
  }];
  let hasRegionVerifier = 1;
}

def Family_ContractOp : Family_BodyOp<"contract", [AllTypesMatch<["acc", "result"]>]> {
  let summary = "Adds the product of two tiles to an accumulator, on tensor cores";
  let description = [{
    Each tile has two axes. The operands share the one that is summed over, and
    `rows` names the accumulator's axis that becomes the instruction's rows. The
    operands are both bf16 or both f16, and the accumulator is f32.

    The operand with the rows is staged or in registers; the other is staged.
    Elements past the edge of the summed axis count as zero.

    | | wgmma: groups of 4 planes on `sm_90a` | `mma.sync`: otherwise |
    |---|---|---|
    | rows of a group or plane | a multiple of 64 | a multiple of 16 a plane |
    | columns | a multiple of 8, up to 256 | a multiple of 8 |
    | summed extent | a multiple of 16 | a multiple of 16 |

    `--family-pipeline-stages` marks a wgmma contraction `async`: its result may
    then be used only as an accumulator until a `family.await` has covered it.

    ```mlir
    %next = family.contract %a, %b, %acc rows(m)
        : !family.tile<[m, k], bf16>, !family.tile<[n, k], bf16>, !family.tile<[m, n], f32>
    ```
  }];
  let arguments = (ins Family_TileType:$lhs, Family_TileType:$rhs, Family_TileType:$acc,
    StrAttr:$rows, UnitAttr:$async);
  let results = (outs Family_TileType:$result);
  let assemblyFormat = [{
    (`async` $async^)? $lhs `,` $rhs `,` $acc `rows` `(` custom<Axis>($rows) `)` attr-dict
    `:` qualified(type($lhs)) `,` qualified(type($rhs)) `,` qualified(type($acc))
  }];
  let extraClassDeclaration = [{
    /// The operand that has the rows, and the one that has the columns.
    OpOperand &getRowOperand();
    OpOperand &getColumnOperand();
    StringAttr getColumnAxis();
    StringAttr getSummedAxis();
  }];
}

def Family_PolicyOp : Family_BodyOp<"policy"> {
  let summary = "An elementwise body that the launch supplies";
  let description = [{
    Instantiation replaces it with a `family.map` of the launch's policy of this
    name, and a load at the region for each operand that the policy brings. If the
    launch has none, each input is cast to its result's type.

    ```mlir
    %r = family.policy "epilogue"(%sum) at %cube
        : (!family.tile<[m, n], f32>) -> !family.tile<[m, n], out>
    ```
  }];
  let arguments = (ins StrAttr:$policy, Variadic<Family_TileType>:$inputs,
    Family_RegionType:$at);
  let results = (outs Variadic<Family_TileType>:$results);
  let assemblyFormat = [{
    $policy `(` $inputs `)` `at` $at attr-dict `:` functional-type($inputs, $results)
  }];
}

def Family_MaskOp : Family_BodyOp<"mask", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "Replaces the elements past the edge with a constant";
  let description = [{
    Only the listed axes are checked. Instantiation puts one before each reduction
    and contraction that needs it, and removes one whose axes cannot overhang.

    ```mlir
    %m = family.mask %s along [s] with 0xFF800000 : f32 at %step : !family.tile<[q, s], f32>
    ```
  }];
  let arguments = (ins Family_TileType:$source, Family_AxisList:$axes,
    TypedAttrInterface:$value, Family_RegionType:$at);
  let results = (outs Family_TileType:$result);
  let assemblyFormat = [{
    $source `along` custom<Axes>($axes) `with` $value `at` $at attr-dict
    `:` qualified(type($result))
  }];
}

def Family_RelayoutOp : Family_BodyOp<"relayout"> {
  let summary = "Moves a tile into another layout";
  let description = [{
    `--family-assign-layouts` inserts it where two uses of a tile disagree. It
    reads a staged tile into registers, or passes a tile through shared memory.
    `team` is the plane, group or cube that holds the tile.
  }];
  let arguments = (ins Family_TileType:$source, Family_BarrierScope:$team);
  let results = (outs Family_TileType:$result);
  let assemblyFormat = [{
    $source `in` $team attr-dict `:` qualified(type($source)) `to` qualified(type($result))
  }];
}

def Family_UnpackOp : Family_BodyOp<"unpack", [Pure]> {
  let summary = "The elements of a tile that this unit holds, in register order";
  let description = [{
    The tile must have a register layout. `family.combine` is lowered with it.
  }];
  let arguments = (ins Family_TileType:$tile);
  let results = (outs Variadic<Family_Scalar>:$elements);
  let builders = [OpBuilder<(ins "Value":$tile)>];
  let assemblyFormat = "$tile attr-dict `:` qualified(type($tile)) `->` type($elements)";
}

def Family_PackOp : Family_BodyOp<"pack", [Pure]> {
  let summary = "The inverse of `family.unpack`";
  let arguments = (ins Variadic<Family_Scalar>:$elements);
  let results = (outs Family_TileType:$tile);
  let assemblyFormat = "$elements attr-dict `:` type($elements) `->` qualified(type($tile))";
}

#endif // FAMILY_TILEOPS_TD
