// workloads/cuda_kernels.py as a CUDA programmer would write it, with int indices.
// Capitalised names come from workloads/constants.py, and the trailing extents from each case.

#include <cub/block/block_reduce.cuh>

#define KERNEL extern "C" __global__ void

namespace {

__device__ int grid_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int grid_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ float normal_cdf(float d) { return 0.5F * (1.0F + erff(d * 0.70710678F)); }

} // namespace

// Keeps the GPU busy while the launches that are to be timed queue up behind it.
KERNEL pause_for(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

KERNEL saxpy(float a, const float* x, const float* y, float* out, int n) {
  if (const int i = grid_x(); i < n) out[i] = a * x[i] + y[i];
}

KERNEL saxpy_stride(float a, const float* x, const float* y, float* out, int n) {
  for (int i = grid_x(); i < n; i += gridDim.x * blockDim.x) out[i] = a * x[i] + y[i];
}

KERNEL stencil(const float* a, float* out, int h, int w) {
  const int x = grid_x(), y = grid_y(), at = y * w + x;
  if (x >= w || y >= h) return;
  const bool is_inside = 0 < x && x < w - 1 && 0 < y && y < h - 1;
  out[at] = is_inside ? 0.2F * (a[at] + a[at - w] + a[at + w] + a[at - 1] + a[at + 1]) : a[at];
}

KERNEL matmul(const float* a, const float* b, float* out, int n) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  const int col = grid_x(), row = grid_y(), tx = threadIdx.x, ty = threadIdx.y;
  float total = 0;
  for (int base = 0; base < n; base += TILE) {
    left[ty][tx] = row < n && base + tx < n ? a[row * n + base + tx] : 0;
    right[ty][tx] = col < n && base + ty < n ? b[(base + ty) * n + col] : 0;
    __syncthreads();
    for (int k = 0; k < TILE; ++k) total += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  if (row < n && col < n) out[row * n + col] = total;
}

KERNEL block_sum(const float* x, float* out, int n) {
  __shared__ float partial[BLOCK];
  const int i = grid_x(), t = threadIdx.x;
  partial[t] = i < n ? x[i] : 0;
  __syncthreads();
  for (int step = BLOCK / 2; step > 0; step /= 2) {
    if (t < step) partial[t] += partial[t + step];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

KERNEL warp_sum(const float* x, float* out, int n) {
  __shared__ float partial[WARPS];
  const int i = grid_x(), t = threadIdx.x;
  float value = i < n ? x[i] : 0;
  for (int offset = WARP / 2; offset > 0; offset /= 2)
    value += __shfl_down_sync(~0U, value, offset);
  if (t % WARP == 0) partial[t / WARP] = value;
  __syncthreads();
  if (t != 0) return;
  float total = 0;
  for (const float part : partial) total += part;
  out[blockIdx.x] = total;
}

KERNEL block_reduce(const float* x, float* out, int n) {
  using Reducer = cub::BlockReduce<float, BLOCK>;
  __shared__ Reducer::TempStorage storage;
  const int i = grid_x();
  const float total = Reducer(storage).Sum(i < n ? x[i] : 0);
  if (threadIdx.x == 0) out[blockIdx.x] = total;
}

KERNEL histogram(const unsigned* x, unsigned* out, int n) {
  __shared__ unsigned counts[BINS];
  const int t = threadIdx.x;
  if (t < BINS) counts[t] = 0;
  __syncthreads();
  for (int i = grid_x(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[x[i]], 1);
  __syncthreads();
  if (t < BINS) atomicAdd(&out[t], counts[t]);
}

KERNEL mandelbrot(float x0, float y0, float step, unsigned* out, int h, int w) {
  const int x = grid_x(), y = grid_y();
  if (x >= w || y >= h) return;
  const float2 c{x0 + x * step, y0 + y * step};
  int count = 0;
  for (float2 z{0, 0}; count < MAX_ITER && z.x * z.x + z.y * z.y <= 4; ++count)
    z = {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y};
  out[y * w + x] = count;
}

KERNEL black_scholes(const float* spot, const float* strike, const float* years, float rate,
                     float sigma, float* out, int n) {
  const int i = grid_x();
  if (i >= n) return;
  const float s = spot[i], k = strike[i], t = years[i], spread = sigma * sqrtf(t);
  const float d1 = (logf(s / k) + (rate + 0.5F * sigma * sigma) * t) / spread;
  out[i] = s * normal_cdf(d1) - k * expf(-rate * t) * normal_cdf(d1 - spread);
}

KERNEL nbody(const float4* bodies, float softening, float3* out, int n) {
  __shared__ float4 tile[BLOCK];
  const int i = grid_x(), t = threadIdx.x;
  const float4 own = bodies[i < n ? i : 0];
  float3 total{0, 0, 0};
  for (int base = 0; base < n; base += BLOCK) {
    tile[t] = base + t < n ? bodies[base + t] : float4{0, 0, 0, 0};
    __syncthreads();
    for (const float4 other : tile) {
      const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
      const float pull = other.w * inverse * inverse * inverse;
      total = {total.x + dx * pull, total.y + dy * pull, total.z + dz * pull};
    }
    __syncthreads();
  }
  if (i < n) out[i] = total;
}

KERNEL transpose(const float* a, float* out, int h, int w) {
  __shared__ float tile[TRANSPOSE_TILE][TRANSPOSE_PITCH];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int left = blockIdx.x * TRANSPOSE_TILE, top = blockIdx.y * TRANSPOSE_TILE;
  for (int j = 0; j < TRANSPOSE_TILE; j += TRANSPOSE_ROWS)
    if (top + ty + j < h && left + tx < w) tile[ty + j][tx] = a[(top + ty + j) * w + left + tx];
  __syncthreads();
  for (int j = 0; j < TRANSPOSE_TILE; j += TRANSPOSE_ROWS)
    if (left + ty + j < w && top + tx < h) out[(left + ty + j) * h + top + tx] = tile[tx][ty + j];
}
