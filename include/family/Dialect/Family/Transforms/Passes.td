// Passes that take a kernel from a template to a schedule.

#ifndef FAMILY_DIALECT_FAMILY_TRANSFORMS_PASSES_TD
#define FAMILY_DIALECT_FAMILY_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def FamilyInstantiate : Pass<"family-instantiate", "::mlir::ModuleOp"> {
  let summary = "Makes a concrete kernel for each launch";
  let description = [{
    Binds parameters, element types, extents and the policy, writes extents into
    every tile type, and masks the inputs of reductions and contractions on axes
    that overhang. Templates and instances are then removed. In a module with no
    launch, every instance is made concrete for aligned operands of any size, and
    so is every kernel that has no instance. A kernel's assertions about its extents
    move to the host, before each launch.

    Where an operand's alignment depends on a dynamic extent or on the strides of a
    slice, the launch gets two variants: one that assumes 16 bytes, and one that
    assumes nothing.

    ```mlir
    %0 = family.stage %x at %step depth(stages)
        : !family.view<[b, m, k], act> -> !family.tile<[m, k], act>
    ```

    becomes

    ```mlir
    %0 = family.stage %x at %step depth(4)
        : !family.view<[m=512, k=256], bf16, strides [256, 1], align 16>
        -> !family.tile<[m=128, k=64], bf16>
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def FamilyShareKernels : Pass<"family-share-kernels", "::mlir::ModuleOp"> {
  let summary = "Keeps one of each set of identical concrete kernels";
  let description = [{
    Kernels that launches name and that differ only in the numbers in their names and
    in their locations are replaced by the first, so the layers of a model are
    compiled once. A fault in a shared kernel names only the lines that are true of
    them all.
  }];
}

def FamilyAssignLayouts : Pass<"family-assign-layouts", "::mlir::ModuleOp"> {
  let summary = "Decides which unit holds each element of each tile";
  let description = [{
    The levels below a region fix which planes and units own which parts of it.
    Within that, a contraction's accumulator takes the tensor cores' layout, and
    layouts spread from there through maps, reductions and loops. What remains is
    laid out for wide, coalesced access to the view that it is loaded from or
    stored to. A staged tile gets the widest swizzle that its readers allow.

    Where two uses disagree, a `family.relayout` through shared memory is inserted
    with a remark. So is one, silently, that lets a transposed operand be read or
    written in whole lines. A tile may take at most 512 registers of each unit.
  }];
}

def FamilyPipelineStages : Pass<"family-pipeline-stages", "::mlir::ModuleOp"> {
  let summary = "Turns stages into rings, and splits filling from computing";
  let description = [{
    Each `family.stage` becomes a slot of a `family.ring`; neighbouring stages with
    the same last reader share one. The delivery is TMA where the chip has it and
    the view is aligned to 16 bytes, else `cp.async` where it is aligned to 4, else
    realigned loads where its rows are contiguous, else plain loads. An operand that
    all the cubes of a cluster need is multicast. Small loads of inputs move above
    the reductions that would hold them up. Divisions, shifts and conversions to
    integers are guarded, so that none is undefined on what lies past an edge.

    Contractions that fit wgmma become asynchronous, and each is awaited as late as
    possible. One that only accumulates stays in flight into the loop's next step.
    A slot is released once its last reader is done.

    With fillers, the body is then split into `family.roles`. It is an error if
    the kernel needs more shared memory than the chip has.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "\"sm_90a\"", "The chip to compile for">];
}

#endif // FAMILY_DIALECT_FAMILY_TRANSFORMS_PASSES_TD
