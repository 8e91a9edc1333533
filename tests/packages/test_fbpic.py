"""fbpic's GPU path needs CuPy's compiler, but it looks at `numba.cuda` on its CPU path too."""


def test_it_imports():
    import fbpic.main
    import fbpic.utils.cuda

    assert fbpic.utils.cuda.numba_cuda_installed
    assert callable(fbpic.main.Simulation)
