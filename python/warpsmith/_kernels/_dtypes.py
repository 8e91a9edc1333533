"""NumPy's dtypes, from the names that the compiler gives them."""

import importlib
from typing import Any

import numpy as np


def numpy_dtype(name: str) -> np.dtype[Any]:
    """The dtype of a name, which may be one of `ml_dtypes`."""
    if name not in np.sctypeDict:
        try:
            importlib.import_module("ml_dtypes")
        except ImportError:
            raise TypeError(f"NumPy has {name} only after `pip install ml_dtypes`") from None
    return np.dtype(name)
