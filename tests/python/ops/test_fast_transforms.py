"""The paths that large transforms and segment spectra take, over sizes, types and layouts."""

import numpy as np
import pytest
from scipy import fft, signal

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array, random_view, widened

# Split, with odd and prime factors; then prime, twice a prime and four times a prime, which are convolved.
LONG_LENGTHS = [1 << 15, 1 << 17, 3**11, 100_000, 2 * 191 * 193, 65_537, 2 * 40_009, 4 * 30_011]


def assert_close_in_norm(actual, expected, roundings=4):
    actual = np.asarray(actual)
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) <= roundings * np.finfo(actual.dtype).eps * np.linalg.norm(
        expected
    )


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("length", LONG_LENGTHS)
def test_a_long_line_of_each_kind(length, dtype):
    stored = random_array(np.random.default_rng(length), 2 * length + 1, dtype)
    for line in (stored[:length], stored[:0:-2]):
        for name, given in [("fft", line), ("ifft", line), ("fft", line.real), ("rfft", line.real)]:
            expected = getattr(fft, name)(widened(given), norm="ortho")
            assert_close_in_norm(getattr(td, name)(given, norm="ortho"), expected, 6)
        # The first and the middle bin have imaginary parts, which must be ignored.
        bins = line[: length // 2 + 1]
        assert_close_in_norm(td.irfft(bins, length), fft.irfft(widened(bins), length), 6)
    unaligned = stored.view(stored.real.dtype)[1 : length + 1]
    bins = np.asarray(td.rfft(unaligned))
    assert_close_in_norm(bins, fft.rfft(widened(unaligned)), 6)
    assert bins[0].imag == 0


@pytest.mark.parametrize("length", [1 << 19, 524_309])
def test_long_lines_in_a_batch_along_either_axis(length):
    columns = random_array(np.random.default_rng(1), (length, 2), np.complex128)
    for x, axis in [(columns, 0), (columns.T.copy(), 1)]:
        assert_close_in_norm(td.ifft(x, axis=axis), fft.ifft(x, axis=axis), 6)
        bins = fft.rfft(x.real, axis=axis)
        assert_close_in_norm(td.rfft(x.real, axis=axis), bins, 6)
        assert_close_in_norm(td.irfft(bins, length, axis=axis), x.real, 6)
        assert_close_in_norm(td.fft2(x), fft.fft2(x), 6)


@pytest.mark.parametrize("length", [1 << 16, 65_537])
def test_a_long_line_spreads_nan_and_keeps_its_scale(length):
    line = random_array(np.random.default_rng(2), length, np.complex128)
    for scale in (1e-290, 1e290):
        assert_close_in_norm(np.asarray(td.fft(line * scale)) / scale, fft.fft(line), 6)
    line[length // 3] = np.nan
    assert np.isnan(np.asarray(td.fft(line))).all()


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("shape", [(64, 129), (67, 35), (5, 70, 33), (130, 3), (40, 48, 50)])
def test_gathered_axes_with_ragged_edges(shape, dtype):
    generator = np.random.default_rng(3)
    for x in (random_array(generator, shape, dtype), random_view(generator, shape, dtype)):
        assert_close_in_norm(td.ifft(x, axis=0), fft.ifft(widened(x), axis=0))
        assert_close_in_norm(td.fftn(x, norm="ortho"), fft.fftn(widened(x), norm="ortho"))
        assert_close_in_norm(td.rfftn(x.real), fft.rfftn(widened(x.real)))
        assert_close_in_norm(td.irfftn(x), fft.irfftn(widened(x)))
        assert_close_in_norm(td.irfftn(x, axes=(1, 0)), fft.irfftn(widened(x), axes=(1, 0)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_real_lines_of_every_even_length_around_the_width_of_a_vector(dtype):
    generator = np.random.default_rng(7)
    for length in [*range(62, 140, 2), 1000, 4098]:
        x = random_array(generator, (5, length), dtype)
        assert_close_in_norm(td.rfft(x), fft.rfft(widened(x)))
        bins = random_array(generator, (5, length // 2 + 1), np.result_type(dtype, np.complex64))
        assert_close_in_norm(td.irfft(bins), fft.irfft(widened(bins)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("length", [30, 250, 1001])
def test_a_result_beyond_the_cache_with_rows_at_any_alignment(length, dtype):
    x = random_array(np.random.default_rng(8), (2_200_000 // length, length), dtype)
    bins = td.rfft(x, norm="ortho")
    assert_close_in_norm(bins, fft.rfft(widened(x), norm="ortho"))
    assert_close_in_norm(td.irfft(bins, length, norm="ortho"), x)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize("detrend", [False, "constant", "linear"])
@pytest.mark.parametrize(
    ("samples", "size", "nfft"),
    [(300_011, 250, 301), (9000, 33, 64), (200_000, 65_536, None), (9000, 3000, 65_537)],
)
def test_segments_of_strided_channels_across_blocks(samples, size, nfft, detrend, dtype):
    x = (
        random_array(np.random.default_rng(4), (samples, 2), dtype)
        + np.linspace(1, 3, samples, dtype=dtype)[:, None]
    )
    terms = {
        "window": "hann",
        "nperseg": size,
        "noverlap": size // 3,
        "nfft": nfft,
        "detrend": detrend,
        "axis": 0,
    }
    two_sided = np.iscomplexobj(x)
    # One rounding of a trend, ours or SciPy's, adds up over the segment in its lowest bins.
    roundings = 40 + (8 * size**0.5 if detrend else 0)
    for given in (x, x[:, 0].copy()):
        powers = signal.spectrogram(widened(given), return_onesided=not two_sided, **terms)[2]
        powers = fft.fftshift(powers, 0) if two_sided else powers
        assert_equal_to_rounding(td.spectrogram(given, **terms), powers, roundings)
        assert_equal_to_rounding(td.welch(given, **terms), powers.mean(-1), roundings)
        assert_equal_to_rounding(td.welch(given, average="peak", **terms), powers.max(-1), roundings)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_sample_spoils_only_its_own_segments(bad):
    x = np.random.default_rng(5).standard_normal(4096)
    expected = signal.spectrogram(x, window="hann", nperseg=64, noverlap=0, nfft=100)[2]
    x[1000] = bad
    with pytest.warns(UserWarning, match="1 of the 4096"):
        powers = np.asarray(td.spectrogram(x, nperseg=64, noverlap=0, nfft=100))
    assert not np.isfinite(powers[:, 15]).any()
    assert_equal_to_rounding(np.delete(powers, 15, 1), np.delete(expected, 15, 1))


def test_a_result_keeps_its_memory_while_later_ones_reuse_that_of_others():
    generator = np.random.default_rng(6)
    lines = [random_array(generator, 1 << 18, np.complex128) for _ in range(6)]
    kept = []
    for line in lines:
        td.ifft(line)
        kept.append(td.fft(line))
    for line, bins in zip(lines, kept, strict=True):
        assert_close_in_norm(bins, fft.fft(line))
