"""The attributes of a device that have the names of NVIDIA's driver, as in Numba."""

import ctypes

from .. import _core

# The driver's number for each, and its value on any other device, if it has one there.
NUMBERS_AND_VALUES: dict[str, tuple[int, int | None]] = {
    "TOTAL_CONSTANT_MEMORY": (9, 64 * 1024),
    "MAX_PITCH": (11, 2**31 - 1),
    "MAX_REGISTERS_PER_BLOCK": (12, 64 * 1024),
    "CLOCK_RATE": (13, None),
    "GPU_OVERLAP": (15, 1),
    "KERNEL_EXEC_TIMEOUT": (17, 0),
    "INTEGRATED": (18, 0),
    "CAN_MAP_HOST_MEMORY": (19, 1),
    "COMPUTE_MODE": (20, 0),
    "CONCURRENT_KERNELS": (31, 1),
    "ECC_ENABLED": (32, None),
    "PCI_BUS_ID": (33, None),
    "PCI_DEVICE_ID": (34, None),
    "TCC_DRIVER": (35, 0),
    "MEMORY_CLOCK_RATE": (36, None),
    "GLOBAL_MEMORY_BUS_WIDTH": (37, None),
    "L2_CACHE_SIZE": (38, None),
    "MAX_THREADS_PER_MULTIPROCESSOR": (39, 2048),
    "ASYNC_ENGINE_COUNT": (40, 1),
    "UNIFIED_ADDRESSING": (41, 1),
    "PCI_DOMAIN_ID": (50, None),
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": (81, 64 * 1024),
    "MAX_REGISTERS_PER_MULTIPROCESSOR": (82, 64 * 1024),
    "MANAGED_MEMORY": (83, 1),
    "SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO": (87, 2),
    "COOPERATIVE_LAUNCH": (95, 1),
    "MAX_BLOCKS_PER_MULTIPROCESSOR": (106, 32),
}


def read(device: _core.Device, name: str) -> int:
    """Raises AttributeError for one that the device lacks."""
    properties = device.properties
    if name in ("COMPUTE_CAPABILITY_MAJOR", "COMPUTE_CAPABILITY_MINOR"):
        return properties.compute_capability[name.endswith("MINOR")]
    # Numba spells some with one more underscore.
    number, value = NUMBERS_AND_VALUES.get(name.replace("MULTI_", "MULTI"), (0, None))
    if number and properties.kind == _core.DeviceKind.cuda:
        answer = ctypes.c_int()
        ask = ctypes.CDLL("libcuda.so.1").cuDeviceGetAttribute
        value = answer.value if ask(ctypes.byref(answer), number, properties.index) == 0 else value
    if value is None:
        raise AttributeError(f"the device {device.label} has no attribute {name!r}")
    return value
