// The loop that the manifest's legacy path cites.

void project(const bf16 *x, const bf16 *w, bf16 *y, int rows, int n, int k) {
  for (int row = 0; row < rows; ++row)
    gemv<<<n / 8, 256>>>(x + row * k, w, y + row * n, 1, n, k);
}
