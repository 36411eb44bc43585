// The planes of the whole launch take tiles in blocks of 2 x 2.
module @launch attributes {example.partitioning = #family.partitioning<space(m=4 n=8) launch_planes(m n, block m=2 n=2)>} {}
