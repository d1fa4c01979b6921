"""Fits for `against_peers.py`. Ours must reach the peer's error, or a lower one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from workloads import Arrays, Workload, noise

AMINO_ACIDS = Path(__file__).resolve().parents[3] / "shared/data/multiway/aminoacids.npy"


def polyadic(factors: Arrays, share_of_noise: float) -> Any:
    clean = np.einsum("ir,jr,kr->ijk", *factors, optimize=True)
    return clean + share_of_noise * np.sqrt(np.mean(clean**2)) * noise(clean.shape)()[0]


def collinear() -> Arrays:
    """Five components, any two of which have a congruence of 0.9 on each axis."""
    mixing = np.linalg.cholesky(0.9 + 0.1 * np.eye(5)).T
    return [polyadic([np.linalg.qr(each)[0] @ mixing for each in noise(*[(50, 5)] * 3)()], 0.01)]


def landscapes() -> Arrays:
    """With zeros in a corner, and the mask of the rest."""
    generator = np.random.default_rng(1)
    centres = np.linspace(0.2, 0.8, 4)
    bells = [np.exp(-(((np.linspace(0, 1, size)[:, None] - centres) / 0.15) ** 2)) for size in (200, 50)]
    values = polyadic([generator.uniform(0.1, 1, (60, 4)), *bells], 0.02)
    present = np.broadcast_to(np.arange(200)[:, None] / 200 > np.arange(50) / 50 - 0.4, values.shape)
    return [values * present, present.copy()]


def polyadic_error(inputs: Arrays, parts: Arrays) -> Any:
    missed = np.einsum("r,ir,jr,kr->ijk", *parts, optimize=True) - inputs[0]
    return np.linalg.norm(missed * (inputs[1] if len(inputs) > 1 else 1))


def converged_cp(name: str, inputs: Callable[[], Arrays], rank: int, error: float) -> Workload:
    """The peer stops at a gain of 1e-8 of the data, and we at a share of the error, so that is converted."""
    calls = {
        "Tensordesk": f"(model := td.cp(x, {rank}, tol={1e-8 / error})).weights, model.factors",
        "TensorLy": f"parafac(x, {rank}, n_iter_max=5000, tol=1e-8, linesearch=True)",
    }
    return Workload(
        f"CP to convergence, {name}", inputs, calls, 8, polyadic_error, 1e-6, answer_is_error=True
    )


def peaks() -> Arrays:
    generator = np.random.default_rng(1)
    heights, centres, widths = generator.uniform((1, 100, 15), (5, 156, 40), (10_000, 1, 3)).transpose(
        2, 0, 1
    )
    places = np.arange(256.0)
    clean = heights * np.exp(-4 * np.log(2) * ((places - centres) / widths) ** 2)
    return [clean + generator.normal(0, 0.05, clean.shape), places]


def mixtures() -> Arrays:
    generator = np.random.default_rng(1)
    clean = generator.exponential(1, (10_000, 8)) @ generator.exponential(1, (8, 1000))
    return [abs(clean + generator.normal(0, 0.4, clean.shape))]


MODELS = [
    Workload(
        "fit of 10000 Gaussians on 256 points",
        peaks,
        {
            "Tensordesk": "td.fit(x, 'gaussian', axis=1).parameters.T",
            "SciPy": "np.array([scipy.optimize.curve_fit(lambda at, height, centre, width: height * "
            "np.exp(-2.772588722239781 * ((at - centre) / width) ** 2), y, each, "
            "(each.max(), each.argmax(), 25))[0] for each in x])",
        },
        20,
        tolerance=1e-6,
    ),
    converged_cp("amino acids", lambda: [np.load(AMINO_ACIDS).astype(float)], 3, 0.025),
    converged_cp("collinear 50³", collinear, 5, 0.01),
    Workload(
        "non-negative CP with a missing corner, 60×200×50",
        landscapes,
        {
            "Tensordesk": "(model := td.cp(np.where(y, x, np.nan), 4, non_negative=True)).weights, "
            "model.factors",
            # It is still far from our error after 300 iterations, so the ratio is a lower bound.
            "TensorLy": "non_negative_parafac(x, 4, n_iter_max=30, mask=y)",
        },
        10,
        polyadic_error,
        answer_is_error=True,
    ),
    Workload(
        "NMF 10000×1000, rank 8",
        mixtures,
        {
            "Tensordesk": "(model := td.nmf(x, 8, tol=1e-3)).scores, model.components",
            "scikit-learn": "(model := NMF(8, max_iter=5000)).fit_transform(x), model.components_",
        },
        2,
        lambda inputs, parts: np.linalg.norm(parts[0] @ parts[1] - inputs[0]),
        answer_is_error=True,
    ),
]
