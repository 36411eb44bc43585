// What nvcc emits for ordinary C++: local arrays, calls, recursion, structs by
// value, constants, printf and assert.

#include "Buffer.h"

#include <cassert>
#include <cstdio>

constexpr int width = 12;
struct Rows {
  char unused;
  const int *in;
  short count;
  int *out;
};
__constant__ int factors[3] = {2, 3, 5};

__device__ __noinline__ void sort(int *row) {
  for (int i = 1; i < width; ++i)
    for (int j = i; j > 0 && row[j] < row[j - 1]; --j) {
      int moved = row[j];
      row[j] = row[j - 1];
      row[j - 1] = moved;
    }
}

__device__ __noinline__ int divisor(int a, int b) {
  return b == 0 ? abs(a) : divisor(b, a % b);
}

__global__ void sortEach(Rows rows) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= rows.count)
    return;
  int row[width];
  for (int i = 0; i < width; ++i)
    row[i] = rows.in[at * width + i];
  int common = divisor(row[0], row[1]);
  sort(row);
#pragma unroll 1
  for (int i = 0; i < width; ++i)
    rows.out[at * width + i] = row[i] * factors[i % 3] + common;
}

extern "C" cudaError_t sortRows(const int *x, int *y, int count) {
  Buffer<int> in(count * width, x), out(count * width);
  sortEach<<<(count + 31) / 32, 32>>>({0, in.data, short(count), out.data});
  return out.read(y);
}

__global__ void greetEach() {
  int i = threadIdx.x;
  assert(i < 3);
  printf("unit %2d of %s: %.2f %lld %#x %c%%\n", i, "cube", i / 4.0,
         -(1LL << 40) - i, 255 + i, 'A');
}

extern "C" cudaError_t greet(int units) {
  greetEach<<<1, units>>>();
  return cudaDeviceSynchronize();
}
