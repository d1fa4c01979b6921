"""For test_every_operation: models and fits whose answers have closed forms."""

import numpy as np

import tensordesk as td

POSITIONS = np.arange(16.0)
PROFILE = np.linspace(1, 2, 16) / np.linalg.norm(np.linspace(1, 2, 16))
WAVELENGTHS = [None, td.Axis("excitation", 250, 10, "nm"), td.Axis("emission", 255, 10, "nm")]


def is_small(values):
    np.testing.assert_array_less(abs(values), 1e-12)


def ends_small(errors):
    is_small(errors[-1])


def sizes(x):
    return x.sum(0)[0] + len(x) * POSITIONS


def of_rank_one(x):
    return np.outer(sizes(x), PROFILE)[:, : 16 * (len(x) > 0)]


def straight_lines(x):
    design = np.c_[np.ones(16), POSITIONS]
    best = np.einsum("pk,ijk->pij", np.linalg.pinv(design), x)
    curves = np.einsum("kp,pij->ijk", design, best)
    variances = np.sum((x - curves) ** 2, -1) / 14
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design))[:, None, None] * variances)

    def near(expected):
        return lambda found: np.testing.assert_allclose(found, expected, atol=1e-8)

    return *map(near, (best, errors, curves, x - curves)), np.ones(x.shape[:2], bool), variances


def diagnosed(x):
    missed = x.sum(0) - np.outer(POSITIONS, PROFILE)
    return POSITIONS**2 / np.sum(POSITIONS**2), np.sum(missed**2, 1)


def with_gaps(x, where):
    return (lambda found: np.testing.assert_array_equal(found, np.where(where, np.nan, x)),)


def without_scatter(x):
    distances = 5 + 10 * (POSITIONS - POSITIONS[:, None])
    return with_gaps(x, abs(distances) < 6)


PARTS = [np.ones(1), POSITIONS[:, None], PROFILE[:, None]]
MODEL_CASES = {
    "drop": (lambda x: td.drop(x, {"2": [0, 5]}), lambda x: np.delete(x, [0, 5], 2)),
    "mask": (lambda x: td.mask(x, x > 1.5), lambda x: with_gaps(x, x > 1.5)),
    "mask_scatter": (lambda x: td.mask_scatter(td.tensor(x, WAVELENGTHS), 6, 0), without_scatter),
    "fit": (lambda x: td.fit(x, "linear"), straight_lines),
    "project": (lambda x: td.project(PARTS, x.sum(0)), lambda x: x.sum(0) @ PROFILE[:, None]),
    "diagnose": (lambda x: td.diagnose(PARTS, x.sum(0)), diagnosed),
    "nmf": (
        lambda x: td.nmf(of_rank_one(x), 1),
        lambda x: (sizes(x)[:, None], PROFILE[None], [1.0], ends_small, True),
    ),
    "ica": (
        lambda x: td.ica(of_rank_one(x), 1),
        lambda x: (
            sizes(x)[:, None] - sizes(x).mean(),
            PROFILE[None],
            sizes(x).mean() * PROFILE,
            [1.0],
            ends_small,
            True,
        ),
    ),
    "dmd": (
        lambda x: td.dmd(np.outer(0.5**POSITIONS, of_rank_one(x)[0]), 1),
        lambda x: (
            is_small,
            [np.log(0.5)],
            sizes(x)[:1],
            PROFILE[None],
            sizes(x)[0] * 0.5 ** POSITIONS[:, None],
            1.0,
        ),
    ),
    "split_half": (lambda x: td.split_half(of_rank_one(x), 1), lambda x: ([1.0], np.ones((3, 1, 1)), True)),
}
