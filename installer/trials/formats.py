"""An installed package computes, and reads back what each of its formats writes."""

import numpy as np

import tensordesk as td

values = np.random.default_rng(1).uniform(-1, 1, (64, 2)).astype(np.float32)
np.testing.assert_allclose(td.fft(values, axis=0), np.fft.fft(values, axis=0), atol=1e-5)
np.testing.assert_allclose(td.svdvals(values), np.linalg.svd(values, compute_uv=False), rtol=1e-5)
for extension in ("npy", "npz", "h5", "mat", "wav", "tif", "csv", "sigmf-meta"):
    td.save(f"trial.{extension}", td.calibrate(values, 0, fs=100))
    np.testing.assert_allclose(td.open(f"trial.{extension}"), values, rtol=1e-6)
print(f"Tensordesk {td.__version__} works from {td.__file__}, with NumPy {np.__version__}")
