// Four cubes split the ten tiles of k, for each of two tiles of m.
module @across attributes {example.partitioning = #family.partitioning<space(m=2 k=10) cubes(m k) across(k=4)>} {}
