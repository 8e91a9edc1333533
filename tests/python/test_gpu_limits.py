"""What the drivers and the hardware limit, and the CPU does not."""

import ctypes
import re

import numpy as np
import pytest

import warpsmith as ws
from support import add_one, define


def recursive_kernel(calls):
    namespace = define(
        f"""
        def fib(n):
            return n if n < 2 else fib(n - 1) + fib(n - 2)

        def total(n):
            return 0 if n == 0 else n + total(n - 1)

        def kernel(a):
            a[0] = {calls}
        """
    ).__globals__
    namespace.update({name: ws.cuda.jit(namespace[name]) for name in ("fib", "total", "kernel")})
    return namespace["kernel"]


@pytest.mark.parametrize("calls", ["fib(a[0])", "fib(a[0]) + fib(a[1]) * total(fib(a[2]))"])
def test_recursions_share_one_small_stack(assemble, calls):
    code = assemble(recursive_kernel(calls), (np.zeros(3, np.int64),))
    # 256 frames of one int64 and one byte.
    assert re.findall(r"__local_depot0\[(\d+)\]", code) == [str(256 * 9)]


def test_local_arrays_that_the_gpu_cannot_hold_are_a_memory_error(gpu):
    if gpu.kind != "cuda":
        pytest.skip("AMD's limit is lower, and is checked while compiling")
    kernel = ws.jit(
        define("""
            def kernel(a):
                own = ws.local.array(60_000, np.int64)
                own[a[0]] = 1
                a[0] = own[a[1]]
        """)
    )
    if 480_000 * 1024 * gpu.MULTIPROCESSOR_COUNT < gpu.get_memory_info().total // 2:
        pytest.skip("this GPU can hold them")
    x = ws.to_device(np.zeros(2, np.int64))
    with pytest.raises(
        MemoryError, match=r"local arrays and recursions take 48\d{4} bytes in each"
    ):
        kernel[1, 1](x)
    add_one[1, 2](x)
    assert x.copy_to_host().tolist() == [1, 1]


def last_of_a_tuple():
    return define("def kernel(out, numbers):\n    out[0] = numbers[-1] + numbers[0]")


@pytest.mark.parametrize("count", [500, 600, 4000])
def test_a_long_tuple_is_an_argument(jit, count):
    out = np.zeros(1)
    jit(last_of_a_tuple())[1, 1](out, tuple(np.arange(1.0, count + 1)))
    assert out[0] == count + 1


@pytest.mark.parametrize("target", ["sm_75", "sm_90", "sm_120", "gfx942"])
def test_the_limit_on_arguments(build, target):
    kernel = ws.jit(last_of_a_tuple())
    assert build(kernel, (np.zeros(1), tuple(np.zeros(4092))), target).binary
    with pytest.raises(ws.CompileError, match=r"(?s)take 32768 bytes; .* is 32764.*line 1"):
        ws.compile(kernel, (np.zeros(1), tuple(np.zeros(4093))), target)


def needing_many_registers():
    names = [f"v{n}" for n in range(100)]
    lines = ["def kernel(a):", "t = ws.threadIdx.x"]
    lines += [f"{name} = a[{n}, t]" for n, name in enumerate(names)]
    lines += ["ws.syncthreads()", *(f"a[{99 - n}, t] = {name}" for n, name in enumerate(names))]
    return define("\n    ".join(lines))


@pytest.mark.parametrize("max_registers", [None, 128])
def test_a_large_block_is_launched_whatever_registers_the_kernel_wants(gpu, max_registers):
    kernel = ws.jit(needing_many_registers(), max_registers=max_registers)
    values = np.arange(100 * 1024, dtype=np.int32).reshape(100, 1024)
    # The last two come after so many shapes that they run code for any block.
    for threads in (1024, *range(1, 16), 992, 672):
        x = ws.to_device(values[:, :threads])
        kernel[1, threads](x)
        np.testing.assert_array_equal(x, values[::-1, :threads])


@pytest.mark.parametrize(("threads", "registers"), [(1024, 64), (672, 80), (512, 128), (32, 128)])
def test_max_registers_gives_way_to_the_block(assemble, threads, registers):
    kernel = ws.jit(needing_many_registers(), max_registers=128)
    assert f".maxnreg {registers}\n" in assemble(kernel, (np.zeros((1, 1)),), block=threads)


def test_amd_counts_the_threads_along_x_in_32_bits(gpu):
    if gpu.kind != "hip":
        pytest.skip("only HIP has this")
    with pytest.raises(ws.LaunchError, match="4294967296 threads along x; on AMD the limit is"):
        add_one[2**22, 1024](ws.device_array(1))


def test_device_arrays_can_be_shared_with_other_processes(nvidia):
    x, is_shareable = ws.device_array(1000), ctypes.c_int(0)
    address = ctypes.c_void_p(x.__cuda_array_interface__["data"][0])
    driver, context, legacy_ipc_capable = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), 10
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), x.device.id)
    driver.cuCtxPushCurrent_v2(context)
    status = driver.cuPointerGetAttribute(ctypes.byref(is_shareable), legacy_ipc_capable, address)
    driver.cuCtxPopCurrent_v2(ctypes.byref(context))
    assert (status, is_shareable.value) == (0, 1)
