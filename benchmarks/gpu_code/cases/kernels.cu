// Twins of kernels.py.
#include "../twins.h"

KERNEL saxpy(float a, const float* x, const float* y, float* out, int n) {
  int i = GX;
  if (i < n) out[i] = a * x[i] + y[i];
}

KERNEL saxpy_stride(float a, const float* x, const float* y, float* out, int n) {
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) out[i] = a * x[i] + y[i];
}

KERNEL stencil(const float* a, float* out, int h, int w) {
  int x = GX, y = GY, p = y * w + x;
  if (0 < x && x < w - 1 && 0 < y && y < h - 1)
    out[p] = 0.2f * (a[p] + a[p - w] + a[p + w] + a[p - 1] + a[p + 1]);
}

KERNEL matmul(const float* a, const float* b, float* out, int n) {
  __shared__ float ta[16][16], tb[16][16];
  int col = GX, row = GY, tx = threadIdx.x, ty = threadIdx.y;
  float total = 0;
  for (int base = 0; base < n; base += 16) {
    ta[ty][tx] = row < n && base + tx < n ? a[row * n + base + tx] : 0;
    tb[ty][tx] = col < n && base + ty < n ? b[(base + ty) * n + col] : 0;
    __syncthreads();
    for (int k = 0; k < 16; ++k) total += ta[ty][k] * tb[k][tx];
    __syncthreads();
  }
  if (row < n && col < n) out[row * n + col] = total;
}

KERNEL matmul_naive(const float* a, const float* b, float* out, int n) {
  int col = GX, row = GY;
  if (row < n && col < n) {
    float total = 0;
    for (int k = 0; k < n; ++k) total += a[row * n + k] * b[k * n + col];
    out[row * n + col] = total;
  }
}

KERNEL matmul_regs(const float* a, const float* b, float* out, int n) {
  __shared__ float ta[16][128], tb[16][128];
  float acc[8][8];
  int tx = threadIdx.x, ty = threadIdx.y, t = ty * 16 + tx, row = blockIdx.y * 128,
      col = blockIdx.x * 128;
  for (int i = 0; i < 8; ++i)
    for (int j = 0; j < 8; ++j) acc[i][j] = 0;
  for (int base = 0; base < n; base += 16) {
    for (int part = 0; part < 8; ++part) {
      int at = part * 256 + t;
      ta[at % 16][at / 16] = a[(row + at / 16) * n + base + at % 16];
      tb[at / 128][at % 128] = b[(base + at / 128) * n + col + at % 128];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j) acc[i][j] += ta[k][ty * 8 + i] * tb[k][tx * 8 + j];
    __syncthreads();
  }
  for (int i = 0; i < 8; ++i)
    for (int j = 0; j < 8; ++j) out[(row + ty * 8 + i) * n + col + tx * 8 + j] = acc[i][j];
}

KERNEL reduce_sum(const float* x, float* out, int n) {
  __shared__ float partial[256];
  int t = threadIdx.x;
  float total = 0;
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) total += x[i];
  partial[t] = total;
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (t < step) partial[t] += partial[t + step];
    __syncthreads();
  }
  if (t == 0) atomicAdd(out, partial[0]);
}

KERNEL softmax(const float* x, float* out, int n) {
  int row = blockIdx.x, lane = threadIdx.x;
  float top = -INFINITY, total = 0;
  for (int j = lane; j < n; j += 32) top = fmaxf(top, x[row * n + j]);
  for (int s = 16; s; s /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, s));
  for (int j = lane; j < n; j += 32) total += expf(x[row * n + j] - top);
  for (int s = 16; s; s /= 2) total += __shfl_xor_sync(~0u, total, s);
  float scale = 1 / total;
  for (int j = lane; j < n; j += 32) out[row * n + j] = expf(x[row * n + j] - top) * scale;
}

KERNEL histogram(const float* x, float low, float scale, int* out, int n) {
  __shared__ int counts[256];
  int t = threadIdx.x;
  counts[t] = 0;
  __syncthreads();
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) {
    int k = (x[i] - low) * scale;
    if (0 <= k && k < 256) atomicAdd(counts + k, 1);
  }
  __syncthreads();
  atomicAdd(out + t, counts[t]);
}

KERNEL layernorm(const float* x, const float* gain, const float* bias, float* out, int n) {
  int row = blockIdx.x, lane = threadIdx.x;
  float first = 0, second = 0;
  for (int j = lane; j < n; j += 32) {
    float v = x[row * n + j];
    first += v;
    second += v * v;
  }
  for (int s = 16; s; s /= 2) {
    first += __shfl_xor_sync(~0u, first, s);
    second += __shfl_xor_sync(~0u, second, s);
  }
  float mean = first / n, inverse = 1 / sqrtf(second / n - mean * mean + 1e-5f);
  for (int j = lane; j < n; j += 32)
    out[row * n + j] = (x[row * n + j] - mean) * inverse * gain[j] + bias[j];
}

KERNEL threefry(unsigned k0, unsigned k1, unsigned* out, int n) {
  int i = GX;
  if (i >= n) return;
  const unsigned key[3] = {k0, k1, k0 ^ k1 ^ 0x1BD11BDA};
  const int turn[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  unsigned a = k0, b = i + k1;
#pragma unroll
  for (int r = 0; r < 20; ++r) {
    a += b;
    b = __funnelshift_l(b, b, turn[r % 8]) ^ a;
    if (r % 4 == 3) {
      int g = r / 4 + 1;
      a += key[g % 3];
      b += key[(g + 1) % 3] + g;
    }
  }
  out[i] = a ^ b;
}

KERNEL copy4(const float4* x, float4* out, int n) {
  int i = GX;
  if (i < n) out[i] = x[i];
}

KERNEL unravel(const float* a, float* out, int h, int w) {
  int i = GX;
  if (i < h * w) out[i % w * h + i / w] = a[i];
}

KERNEL spmv(const int* starts, const int* columns, const float* values, const float* x, float* out,
            int n) {
  int row = GX;
  if (row < n) {
    float total = 0;
    for (int at = starts[row]; at < starts[row + 1]; ++at) total += values[at] * x[columns[at]];
    out[row] = total;
  }
}

KERNEL attention(const float* q, const float* k, const float* v, float* out, int n) {
  int row = GX;
  float mine[64], acc[64];
  for (int d = 0; d < 64; ++d) mine[d] = q[row * 64 + d], acc[d] = 0;
  for (int j = 0; j < n; ++j) {
    float s = 0;
    for (int d = 0; d < 64; ++d) s += mine[d] * k[j * 64 + d];
    float p = expf(s);
    for (int d = 0; d < 64; ++d) acc[d] += p * v[j * 64 + d];
  }
  for (int d = 0; d < 64; ++d) out[row * 64 + d] = acc[d];
}
