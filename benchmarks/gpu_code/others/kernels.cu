// Twins of kernels.py.
#include "../twins.h"

KERNEL transpose(const float* a, float* out, int h, int w) {
  __shared__ float tile[32][33];
  int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int j = 0; j < 32; j += 8)
    if (x + tx < w && y + ty + j < h) tile[ty + j][tx] = a[(y + ty + j) * w + x + tx];
  __syncthreads();
  for (int j = 0; j < 32; j += 8)
    if (y + tx < h && x + ty + j < w) out[(x + ty + j) * h + y + tx] = tile[tx][ty + j];
}

KERNEL fir(const float* x, const float* taps, float* out, int count, int n) {
  int i = GX;
  if (i < count || i >= n) return;
  float total = 0;
  for (int k = 0; k < count; ++k) total += taps[k] * x[i - k];
  out[i] = total;
}

KERNEL box_blur(const float* a, int radius, float* out, int h, int w) {
  int x = GX, y = GY;
  if (x < radius || x >= w - radius || y < radius || y >= h - radius) return;
  float total = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx) total += a[(y + dy) * w + x + dx];
  out[y * w + x] = total;
}

KERNEL sharpen(const float* a, const float* weights, float* out, int h, int w) {
  int x = GX, y = GY;
  if (x >= w || y >= h) return;
  float total = 0;
  for (int dy = 0; dy < 3; ++dy)
    for (int dx = 0; dx < 3; ++dx) {
      int row = min(max(y + dy - 1, 0), h - 1), column = min(max(x + dx - 1, 0), w - 1);
      total += weights[dy * 3 + dx] * a[row * w + column];
    }
  out[y * w + x] = total;
}

KERNEL embed(const int* ids, const float* table, float* out, int width) {
  int row = blockIdx.x, word = ids[row];
  for (int d = threadIdx.x; d < width; d += blockDim.x)
    out[row * width + d] = table[word * width + d];
}

KERNEL bilinear(const float* a, const float* xs, const float* ys, float* out, int h, int w, int n) {
  int i = GX;
  if (i >= n) return;
  float x = xs[i], y = ys[i];
  int left = x, top = y;
  if (left < 0 || left >= w - 1 || top < 0 || top >= h - 1) return;
  const float* p = a + top * w + left;
  float u = x - left, v = y - top;
  float upper = p[0] + u * (p[1] - p[0]), lower = p[w] + u * (p[w + 1] - p[w]);
  out[i] = upper + v * (lower - upper);
}

KERNEL gravity(const float4* bodies, float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float4 own = bodies[i];
  float total = 0;
  for (int j = 0; j < n; ++j) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    total += other.w / sqrtf(dx * dx + dy * dy + dz * dz + 1e-3f);
  }
  out[i] = total;
}

KERNEL scan(const int* x, int* out) {
  __shared__ int sums[8];
  int i = GX, lane = threadIdx.x % 32, warp = threadIdx.x / 32, value = x[i];
  for (int step = 1; step < 32; step *= 2) {
    int other = __shfl_up_sync(~0u, value, step);
    if (lane >= step) value += other;
  }
  if (lane == 31) sums[warp] = value;
  __syncthreads();
#pragma unroll 1
  for (int before = 0; before < warp; ++before) value += sums[before];
  out[i] = value;
}

KERNEL modulate(const float2* x, const float2* y, float2* out, int n) {
  int i = GX;
  if (i >= n) return;
  float2 a = x[i], b = y[i];
  out[i] = {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

KERNEL to_grey(const unsigned char* image, unsigned char* out, int h, int w) {
  int x = GX, y = GY;
  if (x >= w || y >= h) return;
  const unsigned char* pixel = image + (y * w + x) * 3;
  out[y * w + x] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) >> 8;
}

KERNEL nearest(const float* points, const float* centres, int* out, int n, int count, int width) {
  int i = GX, best = 0;
  if (i >= n) return;
  float least = INFINITY;
  for (int c = 0; c < count; ++c) {
    float distance = 0;
    for (int d = 0; d < width; ++d) {
      float gap = points[i * width + d] - centres[c * width + d];
      distance += gap * gap;
    }
    if (distance < least) best = c, least = distance;
  }
  out[i] = best;
}

KERNEL laplace3d(const float* a, float* out, int d, int h, int w) {
  int x = GX, y = GY, z = GZ, p = (z * h + y) * w + x;
  if (x < 1 || x >= w - 1 || y < 1 || y >= h - 1 || z < 1 || z >= d - 1) return;
  out[p] = a[p - 1] + a[p + 1] + a[p - w] + a[p + w] + a[p - h * w] + a[p + h * w] - 6 * a[p];
}

KERNEL flat_matmul(const float* a, const float* b, float* out, int n) {
  int column = GX, row = GY;
  if (row >= n || column >= n) return;
  float total = 0;
  for (int k = 0; k < n; ++k) total += a[row * n + k] * b[k * n + column];
  out[row * n + column] = total;
}

KERNEL bitonic_step(float* keys, int step, int size) {
  int i = GX, other = i ^ step;
  if (other <= i) return;
  float mine = keys[i], theirs = keys[other];
  if ((mine > theirs) == ((i & size) == 0)) keys[i] = theirs, keys[other] = mine;
}

KERNEL top_eight(const float* x, float* out, int width) {
  int row = GX;
  float best[8];
  for (int k = 0; k < 8; ++k) best[k] = -INFINITY;
  for (int j = 0; j < width; ++j) {
    float value = x[row * width + j];
    for (int k = 0; k < 8; ++k) {
      float less = fminf(value, best[k]);
      best[k] = fmaxf(value, best[k]);
      value = less;
    }
  }
  for (int k = 0; k < 8; ++k) out[row * 8 + k] = best[k];
}

KERNEL search(const float* sorted_keys, const float* queries, int* out, int count, int n) {
  int i = GX, low = 0, high = count;
  if (i >= n) return;
  float query = queries[i];
  while (low < high) {
    int middle = (low + high) >> 1;
    if (sorted_keys[middle] < query) low = middle + 1;
    else high = middle;
  }
  out[i] = low;
}

KERNEL frontier(const int* starts, const int* edges, int* depths, int level, int n) {
  int node = GX;
  if (node >= n || depths[node] != level) return;
  for (int at = starts[node], end = starts[node + 1]; at < end; ++at)
    atomicMin(depths + edges[at], level + 1);
}

KERNEL scale_halves(const __half* x, float factor, __half* out, int n) {
  int i = GX * 8;
  if (i >= n) return;
  for (int k = 0; k < 8; ++k) out[i + k] = float(x[i + k]) * factor;
}
