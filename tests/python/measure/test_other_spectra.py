import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import assert_equal_to_rounding, recording, sine

RANDOM = np.random.default_rng(1)
NOISE = RANDOM.standard_normal(2**19)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_wavelets_are_sums_under_morlets(dtype):
    x = NOISE[:6000].astype(dtype)
    found = td.cwt(recording(x, 100), 0.5, 17, 2)
    assert [(axis.name, axis.unit) for axis in found.axes] == [("frequency", "Hz"), ("time", "s")]
    assert (found.unit, found.dtype) == ("V", np.result_type(dtype, 1j * x))
    lags, padded = np.arange(-2000, 2001), np.pad(x.astype(float), 2000, "symmetric")
    for row, frequency in zip(np.asarray(found), found.axes[0].coords, strict=True):
        scale = 6 / (2 * np.pi * frequency / 100)
        wavelet = np.exp(6j * lags / scale - (lags / scale) ** 2 / 2) * (2 / np.pi) ** 0.5 / scale
        assert_equal_to_rounding(row, signal.fftconvolve(padded, wavelet, "valid"), 100)


def test_a_tone_reads_its_amplitude_and_its_period_in_scales():
    found = td.cwt(recording(3 * sine(1000, 0.1)), 500, 2000, 96)
    heights, frequencies = abs(np.asarray(found)[:, 2400]), found.axes[0].coords
    assert (heights.max(), frequencies[heights.argmax()]) == pytest.approx((3, 1000))
    # Torrence and Compo's power is ours times the scale.
    scales = 6 / (2 * np.pi * frequencies)
    curve = np.polyfit(scales[85:105], np.log(heights**2 * scales)[85:105], 4)
    top = min(np.roots(np.polyder(curve)), key=lambda each: abs(each - 1e-3)).real
    assert 1e-3 / top == pytest.approx(1.033044, abs=1e-5)


def test_a_tone_near_the_nyquist_frequency_does_not_beat():
    found = td.cwt(np.sin(2 * np.pi * 0.45 * np.arange(4000)), 0.45, 0.45)
    np.testing.assert_allclose(abs(np.asarray(found))[0, 500:-500], 1, atol=1e-6)


def test_el_nino_as_torrence_and_compo_found_it(data):
    values = np.loadtxt(data / "wavelet/sst_nino3.dat")
    table = np.loadtxt(data / "wavelet/wavetest_output.txt", skiprows=24, max_rows=44)[::-1][19:37]
    # The widest of their wavelets reach the ends, where they have zeros.
    frequencies = 6 / (2 * np.pi * 0.25 * 2 ** ((table[:, 0] - 1) / 4))
    found = td.cwt(values, frequencies[0], frequencies[-1] * 1.001, 4, fs=4)
    powers = abs(np.asarray(found)) ** 2 * (table[:, 1] / 0.25 * np.pi**0.5 / 2)[:, None]
    np.testing.assert_allclose(powers[:, 251], table[:, 3], rtol=0.01, atol=0.002)
    assert table[powers.mean(1).argmax(), 2] == pytest.approx(3.5, abs=0.05)


def test_wavelets_stream_and_a_gap_stays_where_it_is(tmp_path):
    values = np.tile(NOISE, 5)
    values[700_000] = np.nan
    np.save(tmp_path / "x.npy", values)
    lazy = td.cwt(td.open(tmp_path / "x.npy"), 0.01, 0.04, 1)
    assert "read as it is needed" in repr(lazy)
    with pytest.warns(UserWarning, match="1 of the"):
        whole = np.asarray(td.cwt(values, 0.01, 0.04, 1))
    assert np.isnan(whole).sum() == 3
    assert_equal_to_rounding(lazy[:, 699_000:701_000], whole[:, 699_000:701_000], 100)


def test_multitaper_has_slepians_tapers_and_the_level_of_noise():
    found = td.multitaper(NOISE[:512], 4, 8).attrs["concentrations"]
    assert found[5:] == pytest.approx([0.99250772, 0.93666493, 0.69884877], abs=1e-8)
    for x, sides in [(NOISE, 2), (NOISE * (0.6 + 0.8j), 1)]:
        density = td.multitaper(recording(x, 100))
        assert (float(td.mean(density)), density.unit) == (pytest.approx(sides / 100, rel=0.01), "V²/Hz")


@pytest.mark.parametrize(
    "estimate",
    [
        lambda x: td.welch(x[:80_000], nperseg=2**14),
        lambda x: td.welch(x[:80_000], nperseg=2**14, noverlap=15 * 2**10),
        lambda x: td.welch(x, window="boxcar", nperseg=2**14),
        lambda x: td.multitaper(x[:30_000], 3),
    ],
)
def test_a_confidence_band_holds_the_truth_as_often_as_it_says(estimate):
    density = estimate(NOISE)
    for view, truth in [(density, 2), (td.sqrt(density), 2**0.5), (td.db(density), 10 * np.log10(2))]:
        low, high = map(np.asarray, td.confidence(view, 0.9))
        assert np.mean((low < truth) & (truth < high)) == pytest.approx(0.9, abs=0.025)
    with pytest.raises(td.InputError, match="mean of spectra"):
        td.confidence(td.welch(NOISE, average="peak"))


def test_lomb_scargle_is_scipys_on_uneven_times_with_gaps():
    times = 1e6 + np.sort(RANDOM.uniform(0, 50, 900))
    values = 5 + 2 * np.sin(2 * np.pi * 3.21 * times) + RANDOM.normal(0, 0.1, 900)
    values[100:300] = np.nan
    found = td.lomb_scargle(td.tensor(values, [td.Axis("time", unit="ms", coords=times)], "K"))
    kept, frequencies = np.isfinite(values), found.axes[0].coords / 1000
    powers = signal.lombscargle(
        times[kept] - 1e6, values[kept] - values[kept].mean(), 2 * np.pi * frequencies
    )
    np.testing.assert_allclose(found, np.sqrt(4 * powers / 700), atol=1e-8)
    assert (frequencies[powers.argmax()], float(td.max(found))) == pytest.approx((3.21, 2), rel=0.04)
    assert (found.unit, found.axes[0].unit) == ("K", "Hz")


def test_the_cepstrum_shows_an_echo():
    found = td.cepstrum(recording(NOISE[600:] + 0.5 * NOISE[:-600]))
    assert (found.axes[0].name, found.axes[0].unit, found.unit) == ("quefrency", "s", "")
    assert float(found.sel(quefrency="12.5 ms")) == pytest.approx(0.25, abs=0.005)


def test_each_estimator_resists_its_noise():
    clean, noisy = NOISE[: 2**18], NOISE[: 2**18] + 0.5 * NOISE[2**18 :]

    def gain(x, y, estimator):
        return np.median(abs(np.asarray(td.transfer_function(x, -3 * y, nperseg=128, estimator=estimator))))

    assert [gain(clean, noisy, each) for each in ("H1", "H2", "Hv")] == pytest.approx(
        [3, 3.75, 3 * 1.25**0.5], rel=0.01
    )
    assert [gain(noisy, clean, each) for each in ("H1", "H2")] == pytest.approx([2.4, 3], rel=0.01)
    response, coherence = td.frequency_response(
        recording(clean, unit="N"), recording(-noisy, unit="g"), estimator="H2"
    )
    assert (response.unit, coherence.unit) == ("g/N", "")
    assert (float(td.median(coherence)), float(td.median(td.real(response)))) == pytest.approx(
        (0.8, -1.25), rel=0.01
    )
