// The ops that passes introduce between a concrete kernel and nvvm.

#ifndef FAMILY_SCHEDULEOPS_TD
#define FAMILY_SCHEDULEOPS_TD

include "family/Dialect/Family/IR/KernelBase.td"

def Family_RingOp : Family_BodyOp<"ring"> {
  let summary = "Declares a ring of stages";
  let description = [{
    Each of `depth` slots holds one tile of each type in `tiles`. Every unit keeps
    its own place in the ring, which runs on from box to box. With fillers, a slot
    has a `full` and an `empty` mbarrier. `readers` says who releases a slot: each
    group, when only wgmma reads it, or else each plane. A `multicast` ring is
    refilled only when every cube of the cluster has released the slot.

    `by` is the delivery: `tma`, `cp_async`, `realigned` (aligned loads of 16 bytes,
    shifted into place in registers) or `loads` (an element at a time).

    Without fillers a ring has one slot, and `readers` is the plane, group or cube
    that owns and fills it.
  }];
  let arguments = (ins TypeArrayAttr:$tiles, ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<64>]>:$depth,
    Family_Delivery:$delivery, Family_BarrierScope:$readers, UnitAttr:$multicast);
  let results = (outs Res<Family_RingType, "", [MemAlloc]>:$ring);
  let assemblyFormat = [{
    `depth` `(` $depth `)` `by` $delivery (`multicast` $multicast^)? `readers` `(` $readers `)`
    $tiles attr-dict
  }];
}

def Family_ProduceOp : Family_BodyOp<"produce", [AttrSizedOperandSegments]> {
  let summary = "Waits for the next slot to be empty, and starts to fill it";
  let arguments = (ins Family_RingType:$ring, Variadic<Family_ViewType>:$views,
    Family_RegionType:$at, Family_AxisList:$pinned_axes, Variadic<Index>:$pins);
  let assemblyFormat = [{
    $ring `from` $views `at` $at `` custom<Pins>($pinned_axes, $pins) attr-dict `:` type($views)
  }];
}

def Family_ConsumeOp : Family_BodyOp<"consume"> {
  let summary = "Waits for the next slot to be full, and gives its tiles";
  let arguments = (ins Family_RingType:$ring);
  let results = (outs Variadic<Family_TileType>:$tiles);
  let assemblyFormat = "$ring attr-dict `:` type($tiles)";
}

def Family_RetireOp : Family_BodyOp<"retire"> {
  let summary = "Marks the slot consumed last as the next to release";
  let arguments = (ins Family_RingType:$ring);
  let assemblyFormat = "$ring attr-dict";
}

def Family_ReleaseOp : Family_BodyOp<"release"> {
  let summary = "Hands the retired slot, if there is one, back to the fillers";
  let description = [{
    A `release` before the `retire` in a loop frees the slot of the step before,
    which lets a contraction stay in flight from one step to the next.
  }];
  let arguments = (ins Family_RingType:$ring);
  let assemblyFormat = "$ring attr-dict";
}

def Family_AwaitOp : Family_BodyOp<"await"> {
  let summary = "Waits until at most `pending` contractions are in flight";
  let description = [{
    Contractions complete in order. The results are the operands, now safe to read.
  }];
  let arguments = (ins Variadic<Family_TileType>:$tiles,
    ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<64>]>:$pending);
  let results = (outs Variadic<Family_TileType>:$results);
  let assemblyFormat = [{
    `pending` `(` $pending `)` attr-dict ($tiles^ `:` type($tiles) `->` type($results))?
  }];
}

def Family_RolesOp : Family_BodyOp<"roles", [
    RecursiveMemoryEffects, NoRegionArguments,
    SingleBlockImplicitTerminator<"::mlir::family::YieldOp">]> {
  let summary = "Runs one region on the fillers and the other on the rest";
  let description = [{
    Both regions hold the same loops. The filling one has only what leads to a
    `family.produce`; the computing one has everything else. It is the last op of
    its kernel, and stays until `--convert-family-to-nvvm`.
  }];
  let regions = (region SizedRegion<1>:$filling, SizedRegion<1>:$computing);
  let assemblyFormat = "attr-dict-with-keyword `filling` $filling `computing` $computing";
}

def Family_BoxOp : Family_BodyOp<"box", [Pure]> {
  let summary = "A region, once distribution has worked out its origin";
  let description = [{
    It has an origin for each axis of the space, in the space's order. `depth` is
    the number of levels that are open. A worker that has no tile of its own gets
    an origin past the edge, or does not reach the op.
  }];
  let arguments = (ins Variadic<Index>:$origins,
    ConfinedAttr<I64Attr, [IntNonNegative]>:$depth);
  let results = (outs Family_RegionType:$result);
  let assemblyFormat = "`[` $origins `]` `depth` `(` $depth `)` attr-dict";
}

def Family_SpaceExtentOp : Family_BodyOp<"space_extent", [Pure]> {
  let summary = "The extent of an axis of the kernel's space";
  let description = [{
    ```mlir
    %keys = family.space_extent s
    ```
  }];
  let arguments = (ins StrAttr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "custom<Axis>($axis) attr-dict";
}

def Family_WorkspaceOp : Family_BodyOp<"workspace"> {
  let summary = "Global memory that the runtime keeps for this kernel";
  let description = [{
    The symbols of `elements` are the extents of the space's axes and then the
    number of cubes launched, followed in a template by the numbers or parameters
    after `with`. A `zeroed` workspace starts as zeros, and the kernel
    must leave it so. The view is dense and has one axis.
  }];
  let arguments = (ins AffineMapAttr:$elements, UnitAttr:$zeroed,
    OptionalAttr<TypedArrayAttrBase<Family_Count, "a list of symbols">>:$symbols);
  let builders = [OpBuilder<(ins "Type":$type, "AffineMap":$elements, "bool":$zeroed), [{
    build($_builder, $_state, type, elements, zeroed, ArrayAttr());
  }]>];
  let results = (outs Res<Family_ViewType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    (`zeroed` $zeroed^)? $elements (`with` custom<Counts>($symbols)^)? attr-dict
    `:` qualified(type($result))
  }];
}

#endif // FAMILY_SCHEDULEOPS_TD
