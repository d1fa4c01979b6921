"""A result of data that are still in their file is computed as it is read, and is that from memory."""

import os
import pickle

import numpy as np
import pytest

import tensordesk as td
from helpers import assert_equal_to_rounding, sparse_npy, wait_for

RATE = 48_000
LENGTH = 1_100_003
pytestmark = pytest.mark.filterwarnings("ignore:.*NaN or infinite")


def is_lazy(tensor):
    return "read as it is needed" in repr(tensor)


@pytest.fixture(scope="module", params=["whole", "gapped"])
def recording(request, tmp_path_factory):
    """From its file, and in memory."""
    path = tmp_path_factory.mktemp("streaming") / "noise.npy"
    values = np.random.default_rng(1).standard_normal((LENGTH, 2))
    if request.param == "gapped":
        values[[5, 131_072, 131_100, 700_000], 1] = values[400_000:540_000, 1] = np.nan
    np.save(path, values)
    lazy = td.open(path, fs=RATE, unit="g")
    return lazy, td.tensor(values, list(lazy.axes), "g")


CHAINS = {
    "arithmetic": lambda x: td.db(abs(x * [2, 3] - x[:, :1]) + 1),
    "convert": lambda x: td.astype(td.convert(x, "mm/s²") + x, "complex128"),
    "band-pass": lambda x: td.filter(x, 2000, 5000, "elliptic"),
    "forwards": lambda x: td.filter(x, 20, zero_phase=False),
    "slow": lambda x: td.filter(x, 0.3, order=1),
    "slow forwards": lambda x: td.filter(x, 0.3, order=1, zero_phase=False),
    "complex": lambda x: td.filter(1j * x, -3000, 5000),
    "fir": lambda x: td.filter(x, 500, kind="fir"),
    "notch": lambda x: td.notch(x, 50, harmonics=3),
    "gaussian": lambda x: td.smooth(x, "1 ms", "gaussian"),
    "savgol": lambda x: td.smooth(x, 11, "savgol"),
    "median": lambda x: td.smooth(x, 5, "median"),
    "rolling": lambda x: td.rolling(x, "kurtosis", 1000, 100),
    "resample": lambda x: td.resample(x, fs=44_100),
    "decimate": lambda x: td.resample(x, fs=1000),
    "tune": lambda x: td.demodulate(td.tune(x, 9000, 2000), "fm"),
    "differentiate": td.differentiate,
    "join": lambda x: td.concatenate([x[:500_000], 2 * x[500_000:]], axis="time"),
    "stack": lambda x: td.stack([x[:, 0], -x[:, 1]], axis=1),
}


@pytest.mark.parametrize("name", CHAINS)
def test_any_part_is_that_from_memory(name, recording):
    lazy, expected = CHAINS[name](recording[0]), CHAINS[name](recording[1])
    assert is_lazy(lazy)
    assert not is_lazy(expected)
    assert (lazy.axes, lazy.unit, lazy.dtype) == (expected.axes, expected.unit, expected.dtype)
    middle, values = lazy.shape[0] // 2, np.asarray(expected)
    # Recursive filters ring, and phases come of small values too.
    tolerance = 1e-10 * np.nanmax(abs(values))
    for part in np.s_[middle : middle + 50, -1, :7, 5::9001, 900:100:-3, (slice(None), 1), :]:
        np.testing.assert_allclose(lazy[part], values[part], rtol=0, atol=tolerance)


@pytest.mark.parametrize("recording", ["whole"], indirect=True)
def test_filters_that_reach_far(recording):
    for call in (td.whiten, td.integrate, lambda x: td.integrate(x, 2, "10 Hz")):
        lazy, expected = map(call, recording)
        assert is_lazy(lazy)
        assert_equal_to_rounding(lazy, np.asarray(expected), 1e4)


@pytest.mark.parametrize("band", [(2000, 5000), (6, 20), (23_980, 23_994)])
def test_the_envelope_is_within_its_bound(band, tmp_path):
    frequencies = np.fft.fftfreq(2**21, 1 / RATE)
    phases = np.random.default_rng(2).random(frequencies.size)
    analytic = np.fft.ifft(np.exp(2j * np.pi * phases) * (band[0] < frequencies) * (frequencies < band[1]))
    np.save(tmp_path / "x.npy", analytic.real)
    envelope = td.envelope(td.open(tmp_path / "x.npy"))
    assert is_lazy(envelope)
    np.testing.assert_allclose(envelope, abs(analytic), rtol=0, atol=1e-4 * abs(analytic).max())


def test_spectra_reductions_and_saving_stream_through_a_chain(recording, tmp_path):
    lazy, whole = (td.resample(td.filter(td.convert(x, "m/s²"), 100, 3000), fs=16_000) for x in recording)
    for call in (
        td.welch,
        lambda x: td.spectrogram(x, max_columns=20),
        lambda x: td.std(x, axis="time", skipna=True),
        lambda x: td.argmax(x, axis="time", skipna=True) * 1.0,
    ):
        assert_equal_to_rounding(call(lazy), np.asarray(call(whole)), 1e4)
    td.save(tmp_path / "out.h5", lazy)
    assert_equal_to_rounding(td.open(tmp_path / "out.h5"), np.asarray(whole), 1e4)
    assert_equal_to_rounding(pickle.loads(pickle.dumps(lazy)), np.asarray(whole), 1e4)


@pytest.fixture
def endless(tmp_path):
    """A terabyte, which no test could read through, with one tone in its middle."""
    path = sparse_npy(tmp_path / "long.npy", (2**38,))
    np.load(path, "r+")[2**37 : 2**37 + RATE] = 3 * np.sin(2 * np.pi * 3000 * np.arange(RATE) / RATE)
    return path


def test_a_jump_to_the_middle_reads_only_that(endless):
    x = td.with_unit(td.open(endless, fs=RATE), "g", scale=2)
    for drift in (20, 0.2):
        level = td.resample(td.envelope(td.filter(td.filter(x, drift), 2000, 5000)), fs=1000)
        np.testing.assert_allclose(
            level.sel(time=slice(2**37 / RATE + 0.4, 2**37 / RATE + 0.6)), 6, rtol=1e-4
        )


def test_a_chain_shows_progress_and_can_be_cancelled(endless):
    ws = td.Workspace()
    chain = td.envelope(td.filter(2 * ws.open(endless, fs=RATE), 2000, 5000))
    for step in (td.welch(chain), td.rms(chain), td.rolling(chain, "max", 2**20)):
        wait_for(lambda step=step: step.progress > 0)
        step.cancel()
        assert step.state == "cancelled"
    assert is_lazy(chain.value)


def test_files_are_joined_without_being_read(endless, tmp_path):
    paths = [endless, sparse_npy(tmp_path / "other.npy", (2**38,))]
    place = 2**37 + 4
    assert np.asarray(td.open(paths)[:, place]).tolist() == [3, 0]
    assert float(td.concatenate([td.open(path) for path in paths[::-1]])[2**38 + place]) == 3


def test_a_result_outlives_what_it_was_made_of(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, np.ones(2**21))
    gains = np.full(2**21, 2.0)
    doubled = td.open(path) * gains
    gains[:] = 0
    td.save(path, doubled)
    assert float(td.mean(doubled)) == float(td.mean(td.open(path))) == 2
    os.remove(path)
    assert float(td.mean(doubled)) == 2


def test_a_long_loop_of_arithmetic_stays_shallow(tmp_path):
    x = td.open(sparse_npy(tmp_path / "x.npy", (2**22,))) + 1
    for _ in range(40):
        x = x + x
    assert float(x[5]) == 2**40
