// Passes that check a concrete kernel's body, and sum up what it uses.

#ifndef FAMILY_DIALECT_FAMILY_CHECKS_PASSES_TD
#define FAMILY_DIALECT_FAMILY_CHECKS_PASSES_TD

include "mlir/Pass/PassBase.td"

def FamilyCheckConvergence : Pass<"family-check-convergence", "::mlir::ModuleOp"> {
  let summary = "Checks that all who meet at a barrier reach it equally often";
  let description = [{
    Works out, for each value of each concrete kernel, whether it may differ among
    the units of a plane, the planes of a group, the groups of a role, the roles
    of a cube, or the cubes of a cluster. An op's *guard* is every condition and
    loop bound that decides whether or how often it runs. A barrier or collective
    is an error if its guard may differ among its own participants, at this
    kernel's own cube size. So is a `family.splat` or a pinned `family.stage` whose
    scalar may differ within its team. Data races are left to the simulator.

    Contractions and stores need a whole group only once `--family-pipeline-stages`
    has given them to wgmma and TMA, so the pipeline runs this pass after that one.

    This is legal in a cube of one plane, and an error in a cube of two:

    ```mlir
    %plane = family.builtin plane_in_cube
    %first = arith.cmpi eq, %plane, %c0 : index
    scf.if %first {
      family.barrier cube
    }
    ```
  }];
}

def FamilySummarizeBody : Pass<"family-summarize-body", "::mlir::ModuleOp"> {
  let summary = "Records the builtins and arrays that each kernel uses";
  let description = [{
    Erases the arrays and positions that a concrete kernel does not use, so that
    its PTX does not declare them, and lists the rest in the attribute
    `family.body`, which passes on to the kernel's `gpu.binary`.

    | Key | Value |
    |---|---|
    | `version` | 1 |
    | `builtins` | the names that `family.builtin` reads |
    | `plane_size` | the units in a plane, if there is a shuffle, a plane fold or a plane broadcast |
    | `shared`, `local` | the view type of each array, in the order of the body |
    | `shared_bytes`, `local_bytes` | the sums of their sizes, without padding |
    | `shape`, `stride` | the operands whose `family.extent`, or `family.stride`, is read |

    `family.rank` needs no entry: instantiation has made it a constant. The rings
    and buffers that the compiler adds count in the signature's `shared_bytes` only.

    ```mlir
    family.body = {builtins = ["unit_in_cube"], local = [], local_bytes = 0,
        shape = [1], shared = [!family.view<[bin=256], i32, strides [1], align 16>],
        shared_bytes = 1024, stride = [], version = 1}
    ```
  }];
}

#endif // FAMILY_DIALECT_FAMILY_CHECKS_PASSES_TD
