// Manifests and their parts, written as IR.
// RUN: fam-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// Keys may come in any order, and print in the schema's.
// CHECK: test.evidence = #family.evidence<point = {hd = "64"}, rows = [1, 8], microbench = "bench">
// CHECK-SAME: test.op = #family.op_spec<op = "linear", roles = ["down"]>
// CHECK-SAME: test.parameter = #family.parameter<name = "hd", kind = "compile", from = {"act_quant:f32" = "in_dim"}>
// CHECK-SAME: test.point = #family.point<values = {}, how = "copy", files = ["a"], requires = requirements<alignment = 16>>
// CHECK-SAME: test.rule = #family.discovery_rule<kind = "macro", file = "att.cu", name = "ATT", args = {hd = 1}>
module attributes {
  test.evidence = #family.evidence<microbench = "bench", point = {hd = "64"}, rows = [1, 8]>,
  test.op = #family.op_spec<op = "linear", roles = ["down"]>,
  test.parameter = #family.parameter<name = "hd", kind = "compile", from = {"act_quant:f32" = "in_dim"}>,
  test.point = #family.point<values = {}, how = "copy", files = ["a"], requires = requirements<alignment = 16>>,
  test.rule = #family.discovery_rule<kind = "macro", file = "att.cu", name = "ATT", args = {hd = 1}>
} {}

// -----

// The rules guard IR as they do TOML, and point at the key.
family.manifest <schema = 1, hardware = "demo",
  roofline = roofline<dram_gbps = 1.0, bf16_tflops = 1.0, fp8_tflops = 1.0,
                      nvfp4_tflops = 1.0, context_tokens = 1>,
  family = [
    family<id = "add", description = "", kernels = ["add::run"],
      // expected-error @below {{family 'add': 'rows' is [8, 4], but must have 1 <= lowest <= highest [M6]}}
      rows = [8, 4],
      // expected-error @below {{unknown op 'residual_ad'; did you mean 'residual_add'? [M11]}}
      op = [op_spec<op = "residual_ad">],
      point = [
        // expected-note @below {{the first is here}}
        point<values = {}, how = "copy", files = ["a.cu"]>,
        // expected-error @below {{the point {} appears twice [M24]}}
        point<values = {}, how = "copy", files = ["b.cu"]>]>]>

// -----

// expected-error @below {{unknown key 'role'; did you mean 'roles'?}}
module attributes {test.op = #family.op_spec<op = "linear", role = ["down"]>} {}

// -----

// expected-error @below {{missing key 'op'}}
module attributes {test.op = #family.op_spec<roles = []>} {}

// -----

// expected-error @below {{key 'op' is given twice}}
module attributes {test.op = #family.op_spec<op = "copy", op = "rope">} {}

// -----

// expected-error @below {{key 'a' is given twice}}
module attributes {test.op = #family.op_spec<op = "copy", params = {a = "1", a = "2"}>} {}

// -----

// expected-error @below {{expected an integer from 0 to 2^63 - 1}}
module attributes {test.requires = #family.requirements<alignment = -16>} {}
