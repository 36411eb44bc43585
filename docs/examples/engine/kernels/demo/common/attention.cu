// The family `attention`. Its discovery rule finds each use of the macro.

template <int HeadDim, typename Kv>
__global__ void paged(const bf16 *q, Cache cache, bf16 *y);

#define PAGED_ATTENTION(head_dim, kv) \
  extern template __global__ void paged<head_dim, kv>(const bf16 *, Cache, bf16 *);

PAGED_ATTENTION(64, bf16)
PAGED_ATTENTION(128, bf16)
