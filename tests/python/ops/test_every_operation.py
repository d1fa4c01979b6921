"""Each registered operation, on each layout and device, against NumPy or SciPy and its own `infer`."""

import inspect
import warnings

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, ndimage, signal

import tensordesk as td
from helpers import assert_equal_to_rounding, parts_of, random_array
from measuring_cases import MEASURING_CASES
from model_cases import MODEL_CASES
from on_devices import DOUBLE_DEVICES, HOST_ONLY

SIDE = 16
OTHER = np.random.default_rng(1).uniform(1, 2, (SIDE, SIDE)) + 4 * np.eye(SIDE)
INDICES = np.array([[3, -1], [0, 3]])
RANKS = (1, 3, 3)
FUNCTIONS = "abs angle conj real imag negative sign isfinite sqrt exp expm1 log log1p log10 sin cos tanh"
PAIRS = (
    "add subtract multiply divide power maximum minimum equal not_equal less less_equal greater greater_equal"
)


def same(name, *arguments, module=np, **settings):
    """Called alike on both sides."""
    return tuple(
        (lambda x, each=each: getattr(each, name)(x, *arguments, **settings)) for each in (td, module)
    )


def scattered(x):
    result = x.copy()
    np.add.at(result, (slice(None), INDICES), x[:, :4].reshape(len(x), 2, 2, SIDE))
    return result


def updated(x):
    result = x.copy()
    result[:, -2:, :3] = 7
    return result


def padded(x):
    spread = np.zeros((len(x), SIDE, 3 * SIDE - 2))
    spread[..., ::3] = x
    return np.pad(spread[:, 2:, 1:], [(0, 0), (0, 1), (0, 4)])


def each_matrix(function):
    """A reference for one matrix, on a batch. An empty batch takes its shapes from a sample."""

    def on_batch(x):
        sample = OTHER[:, : x.shape[-1]]
        results = [parts_of(function(matrix)) for matrix in [sample, *x]]
        return tuple(np.stack(parts)[1:] for parts in zip(*results, strict=True))

    return on_batch


def each_line(function):
    return each_matrix(lambda matrix: np.stack([function(line) for line in matrix]))


def phases(vectors):
    """Of the first element of each column that is within 0.1 % of the largest."""
    leading = np.take_along_axis(vectors, (abs(vectors) >= 0.999 * abs(vectors).max(0)).argmax(0)[None], 0)
    return leading / abs(leading)


def svd(matrix, rank=None):
    u, s, vh = np.linalg.svd(matrix, full_matrices=False)
    return (u / phases(u))[:, :rank], s[:rank], (vh * phases(u).T)[:rank]


def eigen(matrix, solver):
    values, vectors = solver(matrix)
    order = np.lexsort((values.imag, values.real))
    return values[order], (vectors / phases(vectors))[:, order]


def qr(matrix):
    q, r = np.linalg.qr(matrix)
    signs = np.sign(np.diag(r))
    return q * signs, signs[:, None] * r


def lu(matrix):
    p, lower, upper = linalg.lu(matrix)
    return p.T, lower, upper, np.linalg.det(p).round()


def full_piv_lu(matrix):
    work, rows, columns = matrix.copy(), np.eye(SIDE), np.eye(SIDE)
    for k in range(SIDE):
        i, j = np.add(np.unravel_index(abs(work[k:, k:]).argmax(), (SIDE - k, SIDE - k)), k)
        for array, other in [(work, i), (rows, i), (work.T, j), (columns, j)]:
            array[[k, other]] = array[[other, k]]
        work[k + 1 :, k] /= work[k, k]
        work[k + 1 :, k + 1 :] -= np.outer(work[k + 1 :, k], work[k, k + 1 :])
    parity = np.linalg.det(rows @ columns).round()
    return rows, np.tril(work, -1) + np.eye(SIDE), np.triu(work), columns, parity


def pca(x):
    samples = x.swapaxes(0, 1).reshape(SIDE, -1)
    centred = samples - samples.mean(0)
    components, s, scores = svd(centred.T, 3)
    return (
        scores.T * s,
        components.T.reshape(3, len(x), SIDE),
        x.mean(1),
        s**2 / (SIDE - 1),
        s**2 / np.sum(centred**2),
        np.ones((len(x), SIDE)),
        [np.sqrt(1 - np.sum(s**2) / np.sum(centred**2))],
        True,
    )


def evidence(x):
    q, r = x / 50, OTHER
    if not len(x):
        return 0.0, 0.0, 1.0
    residuals = np.linalg.norm(x - q @ r, axis=(1, 2)) / np.linalg.norm(x, axis=(1, 2))
    losses = np.linalg.norm(q.swapaxes(1, 2) @ q - np.eye(SIDE), axis=(1, 2))
    return residuals.max(), losses.max(), np.linalg.cond(x).max()


def as_spectra(x):
    return td.tensor(x, [None, None, td.Axis("frequency", 1, 1, "Hz")])


def analytic(x):
    return each_line(signal.hilbert)(x)[0]


def whitened(x):
    """A check of all but the ends, which fade."""

    def check(result):
        for line, found in zip(x.reshape(-1, SIDE), result.reshape(-1, SIDE), strict=True):
            density = 2 * signal.welch(line, nperseg=4, return_onesided=False)[1]
            taper = signal.get_window("hann", 4)
            taps = np.fft.fftshift(np.fft.ifft(density**-0.5).real) * taper
            taps -= taper * taps.sum() / taper.sum()
            np.testing.assert_allclose(found[2:-2], np.convolve(line, taps)[4:SIDE], atol=1e-12)

    return (check,)


def rank_one_fit(x):
    """By power iteration: the weight, the share that it explains, and the three unit vectors."""
    a, b, c = (np.ones(size) for size in x.shape)
    for _ in range(50):
        a = np.einsum("ijk,j,k", x, b, c)
        b = np.einsum("ijk,i,k", x, a, c)
        c = np.einsum("ijk,i,j", x, a, b)
        a, b, c = (each / np.linalg.norm(each) for each in (a, b, c))
    weight = np.einsum("ijk,i,j,k", x, a, b, c)
    return weight, weight**2 / np.sum(x**2), [a[:, None], b[:, None], c[:, None]]


def cp(x):
    weight, explained, factors = rank_one_fit(x)

    def errors_fall_to_the_best(errors):
        assert np.all(np.diff(errors) < 1e-12)
        assert errors[-1] ** 2 == pytest.approx(1 - explained, rel=1e-11)

    return [weight], explained, errors_fall_to_the_best, False, 100.0, *factors


def tucker(x):
    factors = [
        svd(np.moveaxis(x, axis, 0).reshape(x.shape[axis], -1), rank)[0] for axis, rank in enumerate(RANKS)
    ]
    core = np.einsum("ijk,ia,jb,kc->abc", x, *factors)
    explained = np.sum(core**2) / np.sum(x**2)
    return core, explained, [np.sqrt(1 - explained)], False, *factors


def tensor_train(x):
    cores, errors, rest = [], [], x[None]
    for rank in RANKS[:2]:
        u, s, vh = svd(rest.reshape(len(rest) * rest.shape[1], -1), rank)
        cores.append(u.reshape(*rest.shape[:2], rank))
        rest = (s[:, None] * vh).reshape(rank, *rest.shape[2:])
        errors.append(np.sqrt(max(1 - np.sum(s**2) / np.sum(x**2), 0)))
    return (
        1 - errors[-1] ** 2,
        lambda found: assert_equal_to_rounding(found**2, np.square(errors), 30 * SIDE),
        True,
        *cores,
        rest[..., None],
    )


def highest_peak(line):
    places, found = signal.find_peaks(line)[0], np.full(3, np.nan)
    if len(places):
        prominences = signal.peak_prominences(line, places)[0]
        place = places[prominences.argmax()]
        curve, slope, _ = np.polyfit([-1, 0, 1], line[place - 1 : place + 2], 2)
        found[:] = place - slope / (2 * curve), line[place], prominences.max()
    return found


def mersenne_twister(seed, count):
    """The first numbers of C++'s mt19937_64."""
    state = [seed]
    for index in range(1, 312):
        state.append((6364136223846793005 * (state[-1] ^ state[-1] >> 62) + index) % 2**64)
    for index in range(count):
        joined = state[index] >> 31 << 31 | state[index + 1] % 2**31
        state.append(value := state[index + 156] ^ joined >> 1 ^ joined % 2 * 0xB5026F5AA96619E9)
        value ^= value >> 29 & 0x5555555555555555
        value ^= value << 17 & 0x71D67FFFEDA60000
        value ^= value << 37 & 0xFFF7EEE000000000
        yield value ^ value >> 43


def spectral(name, reference, inputs=1):
    """On the lines of x, and of x backwards. SciPy gives the values last."""
    settings = {"window": "hann", "nperseg": 6, "noverlap": 4}
    return (
        lambda x: getattr(td, name)(*[x, x[..., ::-1]][:inputs], **settings),
        each_line(lambda line: reference(*[line, line[::-1]][:inputs], **settings)[-1]),
    )


def transfer_function(x, y, **settings):
    return [signal.csd(x, y, **settings)[1] / signal.welch(x, **settings)[1]]


# Our call, and the reference for each of its outputs: their values, or a function that checks them.
CASES = {
    **MEASURING_CASES,
    **MODEL_CASES,
    **{name: same(name) for name in FUNCTIONS.split()},
    **{name: same(name, OTHER) for name in PAIRS.split()},
    "rsqrt": (td.rsqrt, lambda x: x**-0.5),
    "clip": same("clip", 1.2, 9),
    "db": (lambda x: td.db(x, 3), lambda x: 20 * np.log10(x / 3)),
    "sel": (lambda x: td.sel(td.calibrate(x, 1, fs=2), {"time": slice(1, 3)}), lambda x: x[:, 2:6]),
    "slice": (lambda x: td.slice(x, -2, 3, -4, 1), lambda x: x[:, -2:3:-4]),
    "getitem": (lambda x: td.getitem(x, (..., None, 3)), lambda x: x[..., None, 3]),
    "calibrate": (lambda x: td.calibrate(x, 1, fs=2), lambda x: x),
    "fftfreq": (lambda x: td.fftfreq(9, 0.5), lambda x: np.fft.fftfreq(9, 0.5)),
    "rfftfreq": (lambda x: td.rfftfreq(9, 0.5), lambda x: np.fft.rfftfreq(9, 0.5)),
    "welch": spectral("welch", signal.welch),
    "spectrogram": spectral("spectrogram", signal.spectrogram),
    "stft": spectral("stft", signal.stft),
    "csd": spectral("csd", signal.csd, 2),
    "coherence": spectral("coherence", signal.coherence, 2),
    "frequency_response": (
        spectral("frequency_response", None, 2)[0],
        lambda x: (*CASES["transfer_function"][1](x), *CASES["coherence"][1](x)),
    ),
    "transfer_function": spectral("transfer_function", transfer_function, 2),
    "spectrum": (
        lambda x: td.spectrum(x, scaling="power"),
        each_line(lambda line: signal.periodogram(line, window="hann", detrend=False, scaling="spectrum")[1]),
    ),
    "hilbert": (td.hilbert, each_line(signal.hilbert)),
    "envelope": (td.envelope, each_line(lambda line: abs(signal.hilbert(line)))),
    "detrend": (td.detrend, each_line(signal.detrend)),
    "taper": (td.taper, lambda x: x * signal.get_window("hann", SIDE)),
    "unwrap": same("unwrap"),
    "resample": (lambda x: td.resample(x, 11), each_line(lambda line: signal.resample(line, 11))),
    "convolve": (
        lambda x: td.convolve(x, OTHER[0, :5]),
        each_line(lambda line: np.convolve(line, OTHER[0, :5])),
    ),
    "correlate": (
        lambda x: td.correlate(x, OTHER[0, :5]),
        each_line(lambda line: np.correlate(line, OTHER[0, :5], "full")),
    ),
    "find_peaks": (
        lambda x: td.find_peaks(x, count=1),
        lambda x: tuple(
            each_line(highest_peak)(x)[0][..., part : part + min(len(x), 1)] for part in range(3)
        ),
    ),
    "qr": (td.qr, each_matrix(qr)),
    "lu": (td.lu, each_matrix(lu)),
    "lu_factor": (td.lu_factor, each_matrix(lambda matrix: (*linalg.lu_factor(matrix), lu(matrix)[3]))),
    "full_piv_lu": (td.full_piv_lu, each_matrix(full_piv_lu)),
    "tucker": (lambda x: td.tucker(x, RANKS, max_iter=0), tucker),
    "tensor_train": (lambda x: td.tensor_train(x, RANKS[:2]), tensor_train),
    "random": (
        lambda x: td.random(9, 5, "uniform"),
        lambda x: np.array([(number >> 11) / 2**53 for number in mersenne_twister(5, 9)]),
    ),
    **{name: same(name, (1, -1)) for name in ["sum", "mean", "max", "min", "std"]},
    **{name: same(name, 1) for name in ["prod", "argmax", "argmin", "cumsum", "flip"]},
    **{name: same(name, -2) for name in ["tril", "triu"]},
    **{name: same(name, module=np.linalg) for name in ["inv", "pinv", "det", "slogdet", "matrix_rank"]},
    **{name: same(name, module=np.fft) for name in td.operations() if "fft" in name and "freq" not in name},
    "rms": (lambda x: td.rms(x, 2, keepdims=True), lambda x: np.sqrt(np.mean(x**2, 2, keepdims=True))),
    "transpose": same("transpose", (1, 2, 0)),
    "reshape": (lambda x: td.reshape(x, (-1, 4, 8)), lambda x: x.reshape(-1, 4, 8)),
    "squeeze": (lambda x: td.squeeze(x[:, :1], 1), lambda x: x[:, 0]),
    "broadcast_to": (lambda x: td.broadcast_to(x, (3, *x.shape)), lambda x: np.stack([x] * 3)),
    "astype": (lambda x: td.astype(3 * x, np.uint8), lambda x: (3 * x).astype(np.uint8)),
    "diagonal": (lambda x: td.diagonal(x, -3), lambda x: np.diagonal(x, -3, 1, 2)),
    "trace": (lambda x: td.trace(x, 2), lambda x: np.trace(x, 2, 1, 2)),
    "diag_embed": (lambda x: td.diag_embed(x[:, 0]), lambda x: x[:, :1] * np.eye(SIDE)),
    "concatenate": (lambda x: td.concatenate([x, x[:, :3]], 1), lambda x: np.concatenate([x, x[:, :3]], 1)),
    "stack": (lambda x: td.stack([x, -x], -2), lambda x: np.stack([x, -x], -2)),
    "pad": (lambda x: td.pad(x, [(0, 0), (-2, 1), (-1, 4)], (0, 0, 2)), padded),
    "gather": (lambda x: td.gather(x, INDICES, 1), lambda x: np.take(x, INDICES, 1)),
    "scatter": (lambda x: td.scatter(x, INDICES, x[:, :4].reshape(len(x), 2, 2, SIDE), 1), scattered),
    "dynamic_slice": (lambda x: td.dynamic_slice(x, (0, 99, -5), (len(x), 2, 3)), lambda x: x[:, -2:, :3]),
    "dynamic_update_slice": (
        lambda x: td.dynamic_update_slice(x, np.full((len(x), 2, 3), 7.0), (0, 99, -5)),
        updated,
    ),
    "unfold": (lambda x: td.unfold(x, 1), lambda x: x.swapaxes(0, 1).reshape(SIDE, -1)),
    "fold": (lambda x: td.fold(x.swapaxes(0, 1).reshape(SIDE, -1), 1, x.shape), lambda x: x),
    "with_unit": (lambda x: td.with_unit(x, "g", 2.5), lambda x: 2.5 * x),
    "coords": (lambda x: td.coords(x, 1), lambda x: np.arange(SIDE, dtype=float)),
    "matmul": (lambda x: td.matmul(x, OTHER, exact=True), lambda x: x @ OTHER),
    "einsum": (
        lambda x: td.einsum("aij,jk,akk->ia", x, OTHER, x),
        lambda x: np.einsum("aij,jk,akk->ia", x, OTHER, x),
    ),
    "tensordot": same("tensordot", OTHER, ([2, 1], [0, 1])),
    "outer": (lambda x: td.outer(x, OTHER[0]), lambda x: np.multiply.outer(x, OTHER[0])),
    "kron": same("kron", OTHER[:2, :3]),
    "khatri_rao": (
        lambda x: td.khatri_rao(x[:, 0], OTHER),
        lambda x: linalg.khatri_rao(x[:, 0], OTHER) if len(x) else x[:, 0],
    ),
    "mode_product": (lambda x: td.mode_product(x, OTHER[:3], 1), lambda x: OTHER[:3] @ x),
    "dot_general": (
        lambda x: td.dot_general(x, x, ([1], [2]), ([0], [0])),
        lambda x: np.einsum("aji,akj->aik", x, x),
    ),
    "svd": (td.svd, each_matrix(svd)),
    "svdvals": (td.svdvals, lambda x: np.linalg.svd(x, compute_uv=False)),
    "cholesky": same("cholesky", module=np.linalg),
    "eigh": (td.eigh, each_matrix(lambda matrix: eigen(matrix, np.linalg.eigh))),
    "eigvalsh": same("eigvalsh", module=np.linalg),
    "eig": (td.eig, each_matrix(lambda matrix: eigen(matrix, linalg.eig))),
    "eigvals": (td.eigvals, lambda x: np.sort_complex(np.linalg.eigvals(x))),
    "cond": (td.cond, lambda x: np.linalg.cond(x) if len(x) else np.empty(0)),
    "norm": (lambda x: td.norm(x, 1), lambda x: np.linalg.norm(x, 1, (1, 2))),
    **{
        name: (lambda x, name=name: getattr(td, name)(x, OTHER), lambda x: np.linalg.inv(x) @ OTHER)
        for name in ["solve", "full_piv_lu_solve"]
    },
    "lstsq": (
        lambda x: td.lstsq(x[..., :5], OTHER),
        each_matrix(lambda matrix: np.linalg.lstsq(matrix[:, :5], OTHER, None)[:3]),
    ),
    "lu_solve": (lambda x: td.lu_solve(*td.lu_factor(x)[:2], OTHER), lambda x: np.linalg.inv(x) @ OTHER),
    "solve_triangular": (
        lambda x: td.solve_triangular(x, OTHER),
        lambda x: np.linalg.inv(np.triu(x)) @ OTHER,
    ),
    "evidence": (lambda x: td.evidence([x, x / 50, np.broadcast_to(OTHER, x.shape)], of="qr"), evidence),
    "reconstruct": (
        lambda x: td.reconstruct([OTHER[0], x[:, 0], OTHER]),
        lambda x: x[:, 0] * OTHER[0] @ OTHER.T,
    ),
    "pca": (lambda x: td.pca(x, 3, axis=1), pca),
    "cp": (lambda x: td.cp(x, 1, tol=0, max_iter=20), cp),
    "cp_sweep": (
        lambda x: td.cp_sweep(x, [1], tol=0, max_iter=20),
        lambda x: ([rank_one_fit(x)[1]], [100.0], [False]),
    ),
    "istft": (lambda x: td.istft(td.stft(x)), lambda x: x),
    "where": (lambda x: td.where(x > 1.5, x, 0), lambda x: np.where(x > 1.5, x, 0)),
    "butterworth": (
        lambda x: td.butterworth(x, 0.1),
        each_line(lambda line: signal.sosfiltfilt(signal.butter(4, 0.2, "highpass", output="sos"), line)),
    ),
    "filter": (
        lambda x: td.filter(x, 0.1, kind="bessel"),
        each_line(lambda line: signal.sosfiltfilt(signal.bessel(4, 0.2, "highpass", output="sos"), line)),
    ),
    "notch": (
        lambda x: td.notch(x, 0.1),
        each_line(lambda line: signal.filtfilt(*signal.iirnotch(0.2, 30), line)),
    ),
    "smooth": (lambda x: td.smooth(x, 5), lambda x: ndimage.uniform_filter1d(x, 5)),
    "rolling": (lambda x: td.rolling(x, "std", 6, 1), lambda x: sliding_window_view(x, 6, -1).std(-1)),
    "region": (lambda x: td.region(x, [(1, 2), (6, 9)]), lambda x: x[:, 2:9, 1:6].mean((1, 2))),
    "profile": (lambda x: td.profile(x, [(2, 3.5), (9, 3.5)]), lambda x: x[:, 3:5, 2:10].mean(1)),
    "baseline": (
        lambda x: td.baseline(np.cumsum(0 * x + x[..., :1], -1), "polynomial"),
        lambda x: np.cumsum(0 * x + x[..., :1], -1),
    ),
    "whiten": (lambda x: td.whiten(x, 4), whitened),
    "tune": (lambda x: td.tune(x + 0j, 0.25, 1), lambda x: x * np.exp(-0.5j * np.pi * np.arange(SIDE))),
    "demodulate": (
        lambda x: td.demodulate(x, "fm"),
        lambda x: np.gradient(np.unwrap(np.angle(analytic(x))), axis=-1) / (2 * np.pi),
    ),
    "convert": (lambda x: td.convert(x, "%"), lambda x: 100 * x),
    "integrate": (lambda x: td.integrate(as_spectra(x)), lambda x: x / (2 * np.pi * np.arange(1, SIDE + 1))),
    "differentiate": (
        lambda x: td.differentiate(as_spectra(x)),
        lambda x: x * (2 * np.pi * np.arange(1, SIDE + 1)),
    ),
    "interp": (lambda x: td.interp(x, [1, 2]), lambda x: x[..., 1:3]),
    "zeros": (lambda x: td.zeros(x.shape, "int8"), lambda x: np.zeros(x.shape)),
    "ones": (lambda x: td.ones(x.shape), lambda x: np.ones(x.shape)),
    "full": (lambda x: td.full(x.shape, 2j, complex), lambda x: np.full(x.shape, 2j)),
    "eye": (lambda x: td.eye(len(x), 3, 1), lambda x: np.eye(len(x), 3, 1)),
    "linspace": (lambda x: td.linspace(2, 3, x.size), lambda x: np.linspace(2, 3, x.size)),
    "tone": (lambda x: td.tone(3, 40, 2, 5), lambda x: 5 * np.cos(2 * np.pi * 3 * np.arange(80) / 40)),
    "chirp": (lambda x: td.chirp(0, 4, 40, 2), lambda x: np.cos(2 * np.pi * (np.arange(80) / 40) ** 2)),
}
NEEDS_ELEMENTS = {"cp", "cp_sweep", "pca", "tucker", "tensor_train", "fftn", "ifftn", "rfftn", "irfftn"}
NEEDS_ELEMENTS |= {"nmf", "ica", "dmd", "split_half", "trigger"}


def input_for(name):
    packed = np.random.default_rng(2).uniform(1, 2, (2, SIDE, SIDE))
    if name in ("cp", "cp_sweep", "resample", "coherence", "transfer_function", "frequency_response"):
        return packed
    # Singular values and eigenvalues lie well apart, so that rounding moves their vectors little.
    packed += np.diag(np.linspace(4, 64, SIDE))
    if name in ("lu", "lu_factor", "full_piv_lu"):
        return packed[:, np.random.default_rng(3).permutation(SIDE)]
    return packed + packed.swapaxes(1, 2) if name in ("cholesky", "eigh", "eigvalsh") else packed


def layouts(packed):
    yield packed
    yield np.asfortranarray(packed)
    yield packed[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1]
    yield np.broadcast_to(packed[0], packed.shape)
    yield packed[:0]


@pytest.mark.parametrize("device", DOUBLE_DEVICES)
@pytest.mark.parametrize("name", td.operations())
def test_every_operation(name, device, monkeypatch):
    function = getattr(td, name)
    parameters = inspect.signature(function).parameters.values()
    assert all(each.name in function.__doc__ for each in parameters if each.default is not each.empty)
    assert name in CASES, "every operation needs a call and an independent reference"
    call, reference = CASES[name]

    def checked_against_infer(*arguments, **settings):
        results = parts_of(function(*arguments, **settings, device=device))
        assert {each.device for each in results} == {device}
        results = tuple(each.to("cpu") for each in results)
        inferred = parts_of(td.infer(name, *arguments, **settings, device=device))
        for actual, predicted in zip(results, inferred, strict=True):
            known = [
                extent if extent is not None else size
                for extent, size in zip(predicted.shape, actual.shape, strict=True)
            ]
            assert (np.asarray(actual).shape, np.asarray(actual).dtype) == (tuple(known), predicted.dtype)
        return results

    monkeypatch.setattr(td, name, checked_against_infer)
    call = checked_against_infer if call is function else call
    warnings.simplefilter("ignore")
    if device != "cpu" and name in HOST_ONLY | {"astype"}:
        with pytest.raises(td.UnsupportedError, match='use device="cpu"'):
            call(input_for(name))
        return
    for x in layouts(input_for(name)):
        if x.size == 0 and name in NEEDS_ELEMENTS:
            with pytest.raises(td.InputError, match=r"needs elements|would be 0|has 0 singular|allow 0"):
                call(x)
            continue
        expected = reference(x)
        for result, wanted in zip(parts_of(call(x)), parts_of(expected), strict=True):
            if callable(wanted):
                wanted(np.asarray(result))
            elif result.dtype.kind in "fc":
                assert_equal_to_rounding(result, wanted, 30 * SIDE)
            else:
                assert result.shape == np.shape(wanted)
                np.testing.assert_array_equal(np.asarray(result), wanted)


def test_seeded_einsums():
    generator = np.random.default_rng(3)
    for trial in range(300):
        sizes = dict(zip("abcDE", generator.integers(trial % 10 > 0, 5, 5), strict=True))
        terms = [
            "".join(generator.choice(list(sizes), generator.integers(4)))
            for _ in range(generator.integers(1, 8))
        ]
        leading = [(2, 1)[generator.integers(3) :] if trial % 3 == 0 else () for _ in terms]
        operands = [
            generator.integers(-3, 4, (*lead, *map(sizes.get, term)))
            for lead, term in zip(leading, terms, strict=True)
        ]
        used = generator.permutation(sorted(set("".join(terms))))
        subscripts = ",".join("..." + term for term in terms) + ("->" + "".join(used[::2]) + "...") * (
            trial % 2
        )
        for kind in (int, float):
            result = td.einsum(subscripts, *[each.astype(kind) for each in operands])
            np.testing.assert_array_equal(
                np.asarray(result), np.einsum(subscripts, *operands), err_msg=subscripts
            )


def test_einsum_chooses_a_cheap_order():
    big = np.empty((1000, 1000))
    assert td.infer("einsum", "ij,jk,k", big, big, big[0]).cost == 4e6


def test_an_exact_product_has_the_same_bits_for_any_layout():
    a, b = (random_array(np.random.default_rng(4), shape, np.float32) for shape in [(5, 4200), (4200, 3)])
    expected = np.cumsum(a[:, :, None] * b, axis=1)[:, -1]
    for left, right in [(a, b), (np.asfortranarray(a), np.repeat(b, 2, 1)[:, ::2])]:
        np.testing.assert_array_equal(np.asarray(td.matmul(left, right, exact=True)), expected)
    assert np.signbit(float(td.matmul([-0.0, 0.0], [1.0, -1.0], exact=True)))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["sum", "mean", "std", "max", "min"])
@pytest.mark.parametrize("axis", [None, 0, (0, 2), 1, 2])
def test_large_reductions_with_nan(name, axis):
    x = random_array(np.random.default_rng(5), (3, 70_000, 2), np.float64)
    x[0, 5::1000] = x[:, 7] = np.nan
    for skip in (False, True):
        expected = getattr(np, "nan" * skip + name)(x.astype(np.longdouble), axis).astype(float)
        np.testing.assert_allclose(
            np.asarray(getattr(td, name)(x, axis, skipna=skip)), expected, rtol=1e-13, atol=1e-12
        )


def test_accumulators_are_wide():
    assert float(td.mean(np.uint8([200, 100]))) == 150
    assert np.asarray(td.mean(np.broadcast_to(np.float32(1), (20_000_000, 2)), 0)).tolist() == [1, 1]
    assert (int(td.sum(np.int32([2**31 - 1] * 3))), float(td.rms([3j, 3]))) == (3 * (2**31 - 1), 3)
    assert [int(td.argmax([1, np.nan, 2], skipna=skip)) for skip in (False, True)] == [1, 2]


def test_random_is_seeded_and_has_its_distribution():
    normal, uniform = (np.asarray(td.random(100_000, 7, kind)) for kind in ("normal", "uniform"))
    np.testing.assert_array_equal(np.asarray(td.random(100_000, seed=7)), normal)
    assert not np.array_equal(td.random(100_000, seed=8), normal)
    moments = [normal.mean(), normal.std(), np.mean(normal**4) / 3, uniform.mean(), uniform.std() * 12**0.5]
    assert moments == pytest.approx([0, 1, 1, 0.5, 1], abs=0.03)


def test_joined_and_padded_axes_stay_calibrated():
    x = td.calibrate(np.ones(4), fs=2, start=1)
    assert td.concatenate([x[:2], x[2:], x]).axes[0].coords.tolist() == [1 + index / 2 for index in range(8)]
    assert td.concatenate([x[:1], x[2:]]).axes[0].coords.tolist() == [1, 2, 2.5]
    assert td.pad(x, (1, -1)).axes[0].coords.tolist() == [0.5, 1, 1.5, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: td.gather(np.ones((2, 3)), [0, 3], 1), "index 3, among indices of shape 2, .* 2×3"),
        (lambda: td.concatenate([np.ones((2, 3)), np.ones((2, 4))]), "2×3 and 2×4"),
        (lambda: td.reshape(np.ones(6), (4, -1)), "6 cannot become 4×-1"),
        (lambda: td.einsum("ij,jk", np.ones((2, 3)), np.ones((4, 5))), "2×3 and 4×5"),
        (lambda: td.einsum("ij->k", np.ones((2, 3))), "k must stand in an operand"),
        (lambda: td.solve(np.eye(3), np.ones(4)), "4 does not fit a of shape 3×3"),
        (lambda: td.lu_solve(np.eye(2), [0, 2], [1, 1]), "pivots: 2 is outside"),
        (lambda: td.astype([300.0], "uint8"), "300 does not fit"),
        (lambda: td.max(np.ones((0, 2))), "no elements"),
        (lambda: td.tensor_train([[1, np.nan]]), "NaN"),
        (lambda: td.zeros((1 << 30, 1 << 20)), "of memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_does_not_fit_is_an_error_with_the_shapes(call, message):
    with pytest.raises(td.InputError, match=message):
        call()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", td.operations())
def test_any_odd_input_gives_a_result_or_an_error_for_users(name):
    function = getattr(td, name)
    inputs = [
        each.name for each in inspect.signature(function).parameters.values() if each.default is each.empty
    ]
    shapes = [(), (0,), (1,), (5,), (0, 0), (0, 3), (3, 0), (1, 1), (3, 3), (2, 0, 0), (2, 1, 3)]
    outcomes = set()
    for shape in shapes:
        for code in "?bHLefD":
            for value in (0, 1):
                x = np.full(shape, value, code)
                listed = [[x, x] if each in ("tensors", "model", "inputs") else x for each in inputs]
                try:
                    function(*(["...,...", x, x] if name == "einsum" else listed))
                    outcomes.add("result")
                except (td.InputError, td.LinAlgError) as error:
                    outcomes.add(str(error))
    internal = ("described as", "reaches outside", "cannot be seen", "would lose data", "cannot copy")
    assert [outcome for outcome in outcomes if any(words in outcome for words in internal)] == []
