// A matmul: cubes take tiles of the output, and planes quarter each.
module @matmul attributes {example.partitioning = #family.partitioning<space(m=512 n=1024 k=4096)
    leaf(m=64 n=64 k=64) planes(m=2 n=2) walk_every(k) cubes(m n)>} {}
