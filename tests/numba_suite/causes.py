"""Why each case that does not pass does not. docs/migration.md explains the differences."""

import re

UNEXPLAINED = "unexplained"

WORDING = "refused, as it should be, but in other words or with another class"
TEXT = "looks for NVVM's own PTX, LLVM IR or debug information"
EXTENSION = "Numba's compiler-extension API, or linking"
INTERNAL = "uses Numba's private objects"
WARNING = "expects one of Numba's warnings"

# A cause, a pattern for the cases that it may explain, and one for how they then fail.
RULES = [
    (
        EXTENSION,
        r"overload\.|extending\.|struct_|declare_device|const_string$|linking|from_config|ltoir|cffi",
        "",
    ),
    ("Numba's cache files", r"caching\.", ""),
    (
        "the CPU's streams have no handles, and nothing to wait for",
        r"cuda_array_interface\..*(stream|sync)",
        "",
    ),
    ("sharing device memory between processes", r"ipc\.", "get_ipc_handle"),
    ("a GPU older than compute capability 7.0", "_ptx$", "this GPU is 'sm_5"),
    (
        TEXT,
        r"_ptx$|native_cast|atomic_add_double_global|constmem\.|debug\.|inspect\.|optimization\.",
        r"AssertionError: '[^\n]*' (not|unexpectedly) found",
    ),
    (TEXT, r"debuginfo\.|_with_debug$|lineinfo_in_device_function", "AssertionError"),
    (
        INTERNAL,
        r"gufunc_scheduling\.|\.test_transpose(_bool|_record)?$|no_transfer_for_device_data",
        "",
    ),
    (
        INTERNAL,
        "",
        r"no attribute '(_type_annotation|_codelibrary|gpu_data|memory_manager"
        r"|compile_device|nvvm)'",
    ),
    (
        "reports a resource that we do not, or one that is optimised away",
        r"\.test_get_(const_mem|max_threads|shared_mem)",
        "",
    ),
    (WARNING, r"warning|inefficient_launch|target_cuda_nopython|target_cuda_unrecognized", ""),
    (
        "debug=True does not check division by zero",
        "zero_division_error_in_debug|divf_exception",
        "not raised",
    ),
    ("the CPU checks indices without debug=True", r"\.test_exception$", "IndexError: index -2"),
    ("a host array that is not aligned is refused", "gpu_array_strided", "not aligned"),
    (
        "a new or transposed array has other strides",
        "array_like_2d_view_f$|transpose_view",
        "Tuples differ",
    ),
    (
        "accepts what Numba refuses",
        "interleaved|negative_strided_copy|cpu_dispatcher_invalid|ambiguous_resolution|gufunc_scalar_cast|assignment_from_array|too_many_args|test_fork|this_grid_is_cooperative",
        "AssertionError",
    ),
    (
        WORDING,
        "",
        r"AssertionError: (\"[^\n]*\" does not match|[^\n]* not found in|Regex didn't match)",
    ),
    (WORDING, r"gufunc\.", r"AssertionError: '(the|nopython) "),
    (
        WORDING,
        "10y_issue|non_integral_dims|as_kernel_disallowed|masked_array",
        r"\n(TypeError|ValueError|warpsmith.LaunchError): ",
    ),
]


def cause_of(case, outcome):
    if not case.endswith((".crash", ".import")):
        for cause, cases, failure in RULES:
            if re.search(cases, case) and re.search(failure, outcome):
                return cause
    return UNEXPLAINED
