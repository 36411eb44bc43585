// The op that holds a manifest.

#ifndef FAMILY_MANIFEST_OPS_TD
#define FAMILY_MANIFEST_OPS_TD

include "family/Dialect/Family/IR/ManifestAttrs.td"

def Family_ManifestOp : Family_Op<"manifest"> {
  let summary = "A checked catalogue of kernel families";
  let description = [{
    Holds a `#family.manifest`, and does nothing at run time. Its verifier
    applies every rule that needs no other file (M2 to M45) and reports all
    that fail. The op's location records where each key was written, in TOML or
    in IR, so a diagnostic points at the key.

    ```mlir
    family.manifest <schema = 1, hardware = "demo",
      roofline = roofline<dram_gbps = 250.0, bf16_tflops = 100.0, fp8_tflops = 200.0,
                          nvfp4_tflops = 400.0, context_tokens = 1024>,
      family = [
        family<id = "add", description = "residual add",
          kernels = ["add::run"], rows = [1, 4096],
          op = [op_spec<op = "residual_add">],
          point = [point<values = {}, how = "instantiation", files = ["add.cu"]>]>]>
    ```
  }];
  let arguments = (ins Family_ManifestAttr:$manifest);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Where the manifest's keys were written, as in
    /// `getPlace()["family"][2]["rows"].getLoc()`.
    Place getPlace() { return Place(getLoc()); }
  }];
}

#endif // FAMILY_MANIFEST_OPS_TD
