// Five cubes share eight boxes of four steps each.
module @shared attributes {example.partitioning = #family.partitioning<space(m=4 n=2 k=4)
    walk_every(k) cubes(m n) shared_by(5)>} {}
