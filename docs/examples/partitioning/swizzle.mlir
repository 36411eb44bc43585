// Cubes snake through strips two tiles wide.
module @swizzle attributes {example.partitioning = #family.partitioning<space(m=5 n=6) cubes(m n) ordered(swizzle_row 2)>} {}
