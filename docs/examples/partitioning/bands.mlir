// Clusters of two cubes go down bands four tiles tall.
module @bands attributes {example.partitioning = #family.partitioning<space(m=8 n=6)
    cubes(m n) cluster(m=2) ordered(bands 4)>} {}
