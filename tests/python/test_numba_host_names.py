"""The names of numba-cuda's host API that packages import and use."""

import ml_dtypes
import numpy as np
import pytest

from support import all_pairs, assert_identical, define, edge_values, elementwise
from warpsmith import cuda
from warpsmith._runtime import _attributes


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("BaseCUDAMemoryManager", "a plug-in memory manager"),
        ("cudadrv.driver.MemoryPointer", "a plug-in memory manager"),
        ("open_ipc_array", "sharing device memory"),
        ("CUSource", "linking"),
        ("nvvm.NVVM", "linking"),
        ("extending.intrinsic", "compiler-extension API"),
    ],
)
def test_a_refused_name_imports_and_raises_when_used(path, reason):
    class Derived(eval(f"cuda.{path}")):
        pass

    with pytest.raises(NotImplementedError, match=f"{path.split('.')[-1]}: .*{reason}"):
        Derived()


def test_devices(place):
    assert cuda.gpus.lst[0]._device.name == cuda.get_current_device().name
    assert place.compute_capability[0] == place.COMPUTE_CAPABILITY_MAJOR
    assert place.MAX_THREADS_PER_MULTI_PROCESSOR >= place.MAX_THREADS_PER_BLOCK
    with pytest.raises(AttributeError, match="has no attribute 'NO_SUCH'"):
        _ = place.NO_SUCH
    with cuda.profiling(), pytest.raises(cuda.cudadrv.driver.CudaAPIError, match="limit is 1024"):
        cuda.jit(lambda: None, lto=True, extensions=[])[1, (128, 9)]()


def test_attributes_have_the_drivers_numbers():
    known = pytest.importorskip("cuda.bindings.driver").CUdevice_attribute
    for name, (number, _) in _attributes.NUMBERS_AND_VALUES.items():
        assert getattr(known, f"CU_DEVICE_ATTRIBUTE_{name}") == number


def test_settings_types_and_options():
    assert cuda.config.ENABLE_CUDASIM == 0
    kernel = cuda.jit(cuda.void(cuda.types.float32[:]), fastmath=True)(lambda x: None)
    assert (kernel.targetoptions["fastmath"], kernel.targetoptions["debug"]) == (True, False)


def test_copies_flags_and_orders(place):
    host = np.arange(6).reshape(2, 3).T
    array = cuda.to_device(host)
    twin = array.copy("K")
    array[0, 0] = 9
    np.testing.assert_array_equal(twin.copy_to_host(), host)
    assert (twin.flags.f_contiguous, twin.flags["C"], twin.copy().flags["C"]) == (True, False, True)
    for order in "CFAK":
        np.testing.assert_array_equal(twin.flatten(order).copy_to_host(), host.flatten(order))


def test_numbas_constructor_of_device_arrays(place):
    DeviceNDArray = cuda.devicearray.DeviceNDArray
    whole = DeviceNDArray(6, 4, np.int32)
    whole.copy_to_device(np.arange(6, dtype=np.int32))
    view = DeviceNDArray((3, 2), (4, 12), np.int32, gpu_data=whole.gpu_data)
    assert view.copy_to_host().tolist() == [[0, 3], [1, 4], [2, 5]]
    assert whole[1:].device_ctypes_pointer.value == view.device_ctypes_pointer.value + 4
    with pytest.raises(ValueError, match="outside the 24 bytes of its gpu_data"):
        DeviceNDArray(7, 4, np.int32, gpu_data=whole.gpu_data)


def test_mapped_arrays_have_numbas_class(place):
    array = cuda.managed_array(2)
    array.copy_to_device(np.ones(2))
    assert isinstance(array, cuda.devicearray.MappedNDArray)
    assert type(array + array.copy_to_host()) is np.ndarray
    assert array.sum() == 2


def test_on_the_cpu_a_host_tensor_is_on_the_device():
    tensor = pytest.importorskip("torch").zeros(3)
    cuda.as_cuda_array(tensor)[1] = 4
    assert tensor.tolist() == [0, 4, 0]


def test_a_signature_names_bfloat16(jit):
    jit("void(bfloat16[:])")(define("def kernel(x):\n    x[0] = 2"))[1, 1](
        x := np.zeros(1, ml_dtypes.bfloat16)
    )
    assert x[0] == 2


def test_bfloat16_functions(device):
    a, b = all_pairs(edge_values("bfloat16"), edge_values("bfloat16"))
    with np.errstate(all="ignore"):
        expected = {"hadd": a + b, "hmul_rn": a * b, "hdiv": a / b, "hlt": a < b, "hleu": ~(a > b)}
        expected["hsub_sat"] = np.nan_to_num(np.clip((a - b).astype("f4"), 0, 1)) + 0
    for name, values in expected.items():
        result = elementwise(cuda.jit, f"ws.cuda.bf16.{name}(a, b)", np.float32, a, b)
        np.testing.assert_array_equal(result, values.astype(np.float32))


@pytest.mark.parametrize("mode", ["rd", "ru", "rz"])
def test_directed_conversions_to_bfloat16(device, mode):
    x = np.concatenate([edge_values("float32")[:-1], np.float32([1.01, -1.01, 3e-42, -257])])
    grid = np.arange(2**16, dtype=np.uint32) << 16
    grid = np.unique(grid.view(np.float32)[(grid & 0x7FFFFFFF) <= 0x7F800000])
    down, up = grid[np.searchsorted(grid, x, "right") - 1], grid[np.searchsorted(grid, x)]
    expected = {"rd": down, "ru": up, "rz": np.where(x > 0, down, up)}[mode]
    result = elementwise(cuda.jit, f"ws.cuda.bf16.float32_to_bfloat16_{mode}(a)", np.float32, x)
    assert_identical(result, np.copysign(expected, x), x)
