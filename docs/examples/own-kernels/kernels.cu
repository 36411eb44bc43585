// Two kernels in CUDA C++, for the manifest beside this file.
//
//   nvcc -ptx -arch=sm_80 kernels.cu

// Copies the row of each new token and head to its place in a cache of `slots`
// tokens. Tokens past the end are dropped, and all else stays as it is.
extern "C" __global__ void kv_append(float *cache, const float *fresh, const int *start, int slots) {
  long long slot = (long long)*start + blockIdx.x;
  if (slot < 0 || slot >= slots)
    return;
  long long token = (long long)gridDim.y * blockDim.x;
  long long within = blockIdx.y * blockDim.x + threadIdx.x;
  cache[slot * token + within] = fresh[blockIdx.x * token + within];
}

// y = x w, for a few rows. Neighbouring threads read neighbouring columns of w.
extern "C" __global__ void gemv(const float *x, const float *w, float *y, int n, int k) {
  long long row = blockIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= n)
    return;
  float sum = 0;
  for (long long i = 0; i < k; ++i)
    sum += x[row * k + i] * w[i * n + column];
  y[row * n + column] = sum;
}
