"""PyFock's integrals on the GPU, against those on the CPU."""

import numpy as np
import pytest

WATER = [["O", 0, 0, 0.1], ["H", 0, 0.76, -0.47], ["H", 0, -0.76, -0.47]]


@pytest.mark.parametrize("name", ["overlap_mat_symm", "kin_mat_symm", "nuc_mat_symm"])
def test_one_electron_integrals(cupy, name):
    from pyfock import Basis, Integrals, Mol

    water = Mol(atoms=WATER)
    basis = Basis(water, {"all": Basis.load(mol=water, basis_name="def2-SVP")})
    arguments = (basis, water) if name == "nuc_mat_symm" else (basis,)
    result, expected = (getattr(Integrals, x)(*arguments) for x in (f"{name}_cupy", name))
    np.testing.assert_allclose(result, expected, atol=1e-7)
