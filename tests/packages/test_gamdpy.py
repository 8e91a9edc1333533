"""gamdpy has no CPU path, so its energies are held against NumPy and against conservation."""

import gamdpy as gp
import numpy as np
import pytest


@pytest.mark.parametrize("gridsync", [False, True])
def test_a_lennard_jones_crystal(gridsync):
    crystal = gp.Configuration(D=3)
    crystal.make_lattice(gp.unit_cells.FCC, cells=[4, 4, 4], rho=0.973)
    crystal["m"] = 1.0
    crystal.randomize_velocities(temperature=0.7, seed=1)
    shifted = gp.apply_shifted_potential_cutoff(gp.LJ_12_6_sigma_epsilon)
    pairs = gp.PairPotential(shifted, params=[1.0, 1.0, 2.5], max_num_nbs=400)
    plan = gp.get_default_compute_plan(crystal) | {"gridsync": gridsync}
    simulation = gp.Simulation(
        crystal,
        pairs,
        gp.integrators.NVE(dt=0.002),
        [gp.ScalarSaver(4)],
        num_timeblocks=1,
        steps_per_timeblock=64,
        storage="memory",
        compute_plan=plan,
    )
    simulation.run(verbose=False)
    potential, kinetic = gp.ScalarSaver.extract(simulation.output, ["U", "K"], per_particle=False)
    assert np.ptp(potential) > 50
    assert np.ptp(potential + kinetic) < 0.02 * np.ptp(potential)

    gp.Evaluator(crystal, pairs).evaluate()
    side = crystal.simbox.get_lengths()
    gaps = crystal["r"][:, None].astype(float) - crystal["r"]
    r = np.linalg.norm(gaps - side * np.round(gaps / side), axis=2)[np.triu_indices(crystal.N, 1)]
    r = r[r < 2.5]
    expected = 4 * (r**-12 - r**-6 - 2.5**-12 + 2.5**-6).sum()
    assert crystal["U"].sum() == pytest.approx(expected, rel=1e-4)
