// The entry points of the families `gemv` and `gemm`.

__global__ void gemv(const bf16 *x, const bf16 *w, bf16 *y, int rows, int n, int k);
__global__ void gemm(const bf16 *x, const bf16 *w, bf16 *y, float *partials, int rows, int n, int k);
