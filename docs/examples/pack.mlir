// Packs weights of 4 bits for the built-in `linear_packed` kernel.
//
//   fam-run pack.mlir --entry=int4 --input=codes.npy --input=scales.npy --input=offsets.npy \
//       --output=packed.npy
//   fam-run pack.mlir --entry=nvfp4 --input=codes.npy --input=scales.npy --output=packed.npy
//
// `codes` has a byte for each weight, [n, k], of which the low 4 bits count. int4 has a
// scale and an offset for each 128 weights of a row, and nvfp4 a scale for each 16.
// Rows are padded with zeros to a whole number of blocks.

// One unit makes one word. The policy gives the bits of a scale.
family.kernel @pack(%codes: !family.view<[n, k], i8>, %scales: !family.view<[n, group], field>,
                    %packed: !family.view<[n, block, word], i32>)
    over #family.partitioning<space(n=? block=? word=?) leaf(word=1) units(word=32)
        cubes(word) batches(n block)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %c256 = arith.constant 256 : index
  %nothing = arith.constant 0 : i32
  %nibble = arith.constant 15 : i32
  %weights = family.parameter weights
  %per_word = family.parameter scales_per_word
  %code_words = arith.divui %weights, %c8 : index
  %scale_bits = arith.divui %c32, %per_word : index
  family.for %cube {
    family.for %unit in %cube {
      %n = family.origin %unit[n]
      %block = family.origin %unit[block]
      %word = family.origin %unit[word]
      %holds_codes = arith.cmpi ult, %word, %code_words : index
      %value = scf.if %holds_codes -> i32 {
        // Word 32 a + 8 c + j has the pairs at 256 a + 32 j + 8 i + 2 c, for i below 4.
        // Its low half has the first of each pair, and its high half the second.
        %a = arith.divui %word, %c32 : index
        %in_part = arith.remui %word, %c32 : index
        %c = arith.divui %in_part, %c8 : index
        %j = arith.remui %word, %c8 : index
        %k0 = arith.muli %block, %weights : index
        %k1 = arith.muli %a, %c256 : index
        %k2 = arith.muli %j, %c32 : index
        %k3 = arith.muli %c, %c2 : index
        %k01 = arith.addi %k0, %k1 : index
        %k23 = arith.addi %k2, %k3 : index
        %first = arith.addi %k01, %k23 : index
        %bits = scf.for %slot = %c0 to %c8 step %c1 iter_args(%so_far = %nothing) -> i32 {
          %i = arith.remui %slot, %c4 : index
          %odd = arith.divui %slot, %c4 : index
          %pair = arith.muli %i, %c8 : index
          %within = arith.addi %pair, %odd : index
          %k = arith.addi %first, %within : index
          %byte = family.read %codes[%n, %k] : !family.view<[n, k], i8> -> i8
          %wide = arith.extui %byte : i8 to i32
          %code = arith.andi %wide, %nibble : i32
          %place = arith.muli %slot, %c4 : index
          %shift = arith.index_cast %place : index to i32
          %moved = arith.shli %code, %shift : i32
          %more = arith.ori %so_far, %moved : i32
          scf.yield %more : i32
        }
        scf.yield %bits : i32
      } else {
        // Every block ends in four words of scales.
        %after = arith.subi %word, %code_words : index
        %earlier = arith.muli %block, %c4 : index
        %number = arith.addi %earlier, %after : index
        %first = arith.muli %number, %per_word : index
        %bits = scf.for %slot = %c0 to %per_word step %c1 iter_args(%so_far = %nothing) -> i32 {
          %group = arith.addi %first, %slot : index
          %scale = family.read %scales[%n, %group]
              : !family.view<[n, group], field> -> !family.element<"field">
          %field = family.apply "bits"(%scale) : (!family.element<"field">) -> i32
          %place = arith.muli %slot, %scale_bits : index
          %shift = arith.index_cast %place : index to i32
          %moved = arith.shli %field, %shift : i32
          %more = arith.ori %so_far, %moved : i32
          scf.yield %more : i32
        }
        scf.yield %bits : i32
      }
      family.write %value, %packed[%n, %block, %word] : i32, !family.view<[n, block, word], i32>
    }
  }
}

// Interleaves scales and offsets, so that a group's pair fills one word.
family.kernel @interleave(%scales: !family.view<[n, group], bf16>, %offsets: !family.view<[n, group], bf16>,
                          %pairs: !family.view<[n, half], bf16>)
    over #family.partitioning<space(n=? group=?) leaf(group=1) units(group=32) cubes(group) batches(n)> {
  %c1 = arith.constant 1 : index
  family.for %cube {
    family.for %unit in %cube {
      %n = family.origin %unit[n]
      %group = family.origin %unit[group]
      %scale = family.read %scales[%n, %group] : !family.view<[n, group], bf16> -> bf16
      %offset = family.read %offsets[%n, %group] : !family.view<[n, group], bf16> -> bf16
      %low = arith.addi %group, %group : index
      %high = arith.addi %low, %c1 : index
      family.write %scale, %pairs[%n, %low] : bf16, !family.view<[n, half], bf16>
      family.write %offset, %pairs[%n, %high] : bf16, !family.view<[n, half], bf16>
    }
  }
}

family.instance @pack_int4 of @pack {weights = 512, scales_per_word = 2}
family.instance @pack_nvfp4 of @pack {weights = 256, scales_per_word = 4}

func.func @int4(%codes: tensor<?x?xi8>, %scales: tensor<?x?xbf16>, %offsets: tensor<?x?xbf16>)
    -> tensor<?x?x68xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c512 = arith.constant 512 : index
  %n = tensor.dim %codes, %c0 : tensor<?x?xi8>
  %k = tensor.dim %codes, %c1 : tensor<?x?xi8>
  %groups = tensor.dim %scales, %c1 : tensor<?x?xbf16>
  %halves = arith.addi %groups, %groups : index
  %room = tensor.empty(%n, %halves) : tensor<?x?xbf16>
  %pairs = family.launch @interleave ins(%scales, %offsets : tensor<?x?xbf16>, tensor<?x?xbf16>)
      outs(%room : tensor<?x?xbf16>)
  %blocks = arith.ceildivui %k, %c512 : index
  %empty = tensor.empty(%n, %blocks) : tensor<?x?x68xi32>
  %packed = family.launch @pack_int4 ins(%codes, %pairs : tensor<?x?xi8>, tensor<?x?xbf16>)
      outs(%empty : tensor<?x?x68xi32>) policy "bits" {
  ^bb0(%half: bf16):
    %bits = arith.bitcast %half : bf16 to i16
    %field = arith.extui %bits : i16 to i32
    family.yield %field : i32
  }
  return %packed : tensor<?x?x68xi32>
}

func.func @nvfp4(%codes: tensor<?x?xi8>, %scales: tensor<?x?xf8E4M3FN>) -> tensor<?x?x36xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %n = tensor.dim %codes, %c0 : tensor<?x?xi8>
  %k = tensor.dim %codes, %c1 : tensor<?x?xi8>
  %blocks = arith.ceildivui %k, %c256 : index
  %empty = tensor.empty(%n, %blocks) : tensor<?x?x36xi32>
  %packed = family.launch @pack_nvfp4 ins(%codes, %scales : tensor<?x?xi8>, tensor<?x?xf8E4M3FN>)
      outs(%empty : tensor<?x?x36xi32>) policy "bits" {
  ^bb0(%scale: f8E4M3FN):
    %bits = arith.bitcast %scale : f8E4M3FN to i8
    %field = arith.extui %bits : i8 to i32
    family.yield %field : i32
  }
  return %packed : tensor<?x?x36xi32>
}
