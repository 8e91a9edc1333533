// What the twins need. For AMD, clang compiles them as HIP with none of ROCm's headers.
#pragma once

#define KERNEL extern "C" __global__ void
#define GX (blockIdx.x * blockDim.x + threadIdx.x)
#define GY (blockIdx.y * blockDim.y + threadIdx.y)
#define GZ (blockIdx.z * blockDim.z + threadIdx.z)

#ifndef __HIP__
#include <cuda_fp16.h>
#else
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define DEVICE __attribute__((device, always_inline)) inline

struct Position {
  unsigned x, y, z;
};
#define AXES(name)                                                                                 \
  (Position{unsigned(__builtin_amdgcn_##name##_x()), unsigned(__builtin_amdgcn_##name##_y()),      \
            unsigned(__builtin_amdgcn_##name##_z())})
#define threadIdx AXES(workitem_id)
#define blockIdx AXES(workgroup_id)
#define blockDim AXES(workgroup_size)
#define gridDim                                                                                    \
  (*(const Position __attribute__((address_space(4)))*)__builtin_amdgcn_implicitarg_ptr())

using __half = _Float16;
using float2 = float __attribute__((ext_vector_type(2)));
using float4 = float __attribute__((ext_vector_type(4)));

#define INFINITY __builtin_inff()
#define expf __builtin_expf
#define sqrtf __builtin_sqrtf
#define fminf __builtin_fminf
#define fmaxf __builtin_fmaxf
#define __funnelshift_l(low, high, count) __builtin_rotateleft32(high, count)
#define atomicAdd(at, x) __hip_atomic_fetch_add(at, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#define atomicMin(at, x) __hip_atomic_fetch_min(at, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

DEVICE int min(int x, int y) { return x < y ? x : y; }
DEVICE int max(int x, int y) { return x < y ? y : x; }

DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

DEVICE int own_lane() { return __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0)); }

template <typename T> DEVICE T from_lane(int lane, T x) {
  return __builtin_bit_cast(T, __builtin_amdgcn_ds_bpermute(lane << 2, __builtin_bit_cast(int, x)));
}
template <typename T> DEVICE T __shfl_xor_sync(unsigned, T x, int mask) {
  return from_lane(own_lane() ^ mask, x);
}
template <typename T> DEVICE T __shfl_up_sync(unsigned, T x, int step) {
  return from_lane(own_lane() % 32 < step ? own_lane() : own_lane() - step, x);
}
#endif
