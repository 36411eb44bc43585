// Attention over an fp8 cache.
