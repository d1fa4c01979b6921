import numpy as np
import pytest

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array, random_view, widened

NORMS = ["backward", "ortho", "forward", "none"]
LENGTHS = [1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 16, 17, 31]


def reference(name, array, *arguments, norm):
    if norm == "none":
        norm = "forward" if name.startswith("i") else "backward"
    return getattr(np.fft, name)(widened(array), *arguments, norm=norm)


def result_type(name, dtype):
    complex_type = np.complex64 if dtype in (np.float16, np.float32, np.complex64) else np.complex128
    return np.finfo(complex_type).dtype if name.startswith("ir") else complex_type


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("suffix", ["", "2", "n"])
@pytest.mark.parametrize("stem", ["fft", "ifft", "rfft", "irfft"])
def test_agrees_with_numpy_on_seeded_views(stem, suffix, norm):
    name = stem + suffix
    generator = np.random.default_rng(list((name + norm).encode()))
    types = [np.float32, np.float64, np.int16, np.uint8, np.float16, np.bool_]
    types += [] if stem == "rfft" else [np.complex64, np.complex128] * 2
    for _ in range(60):
        rank = generator.integers(2 if suffix == "2" else 1, 5)
        dtype = types[generator.integers(len(types))]
        array = random_view(generator, generator.choice(LENGTHS, rank), dtype)
        before = array.copy()
        count = {"": 1, "2": 2}.get(suffix) or generator.integers(1, rank + 1)
        axes = [int(axis) - rank * int(generator.integers(2)) for axis in generator.permutation(rank)[:count]]
        resized = generator.random() < 0.5 or (stem == "irfft" and array.shape[axes[-1]] == 1)
        lengths = generator.choice(LENGTHS, count).tolist() if resized else None
        arguments = (lengths, axes) if suffix else (lengths and lengths[0], axes[0])

        result = getattr(td, name)(array, *arguments, norm=norm)
        assert result.dtype == result_type(name, dtype)
        assert_equal_to_rounding(result, reference(name, array, *arguments, norm=norm))
        np.testing.assert_array_equal(array, before)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1 << 17,), 0), ((100_003,), 0), ((70_001, 2), 0), ((3, 9001), 1), ((300, 1001), 0), ((5003, 6), 1)],
)
def test_long_lines_and_many_blocks(shape, axis, dtype):
    array = random_array(np.random.default_rng(1), shape, dtype)
    for name in ["fft", "ifft", "irfft"] + (["rfft"] if np.isrealobj(array) else []):
        expected = reference(name, array, None, axis, norm="backward")
        assert_equal_to_rounding(getattr(td, name)(array, axis=axis), expected)


@pytest.mark.parametrize("length", [256, 512, 1024, 2048])
def test_each_norm_scales_alike_at_every_size(length):
    for norm, forward, inverse in [
        (None, length, 1),
        ("backward", length, 1),
        ("ortho", length**0.5, length**0.5),
        ("forward", 1, length),
        ("none", length, length),
    ]:
        assert complex(td.fft(np.ones(length), norm=norm)[0]) == pytest.approx(forward, rel=1e-14)
        assert complex(td.ifft(np.ones(length), norm=norm)[0]) == pytest.approx(inverse, rel=1e-14)


def test_default_axes_are_numpys():
    array = random_array(np.random.default_rng(2), (3, 4, 5), np.float64)
    for name in ["fft", "fft2", "fftn", "rfft2", "rfftn", "irfft2", "irfftn", "fftshift", "ifftshift"]:
        assert_equal_to_rounding(getattr(td, name)(array), getattr(np.fft, name)(array))
    assert_equal_to_rounding(td.fftn(array, s=(6, -1)), np.fft.fftn(array, s=(6, 5), axes=(1, 2)))


def test_default_axis_is_the_long_one_then_time_then_frequency():
    assert td.rfft(np.ones((8, 1))).shape == (5, 1)
    recording = td.tensor(np.ones((8, 6)), [td.Axis("t", step=2, unit="ms"), "channel"])
    assert td.rfft(recording).shape == (5, 6)
    assert td.irfft(td.rfft(recording)).shape == (8, 6)


def test_padding_is_zeros_and_not_the_neighbouring_memory():
    array = np.array([1, 2, np.nan, np.nan])
    assert_equal_to_rounding(td.fft(array[:2], n=4), [3, 1 - 2j, -1, 1 + 2j])
    np.testing.assert_array_equal(td.fft(np.empty(0), n=3), np.zeros(3))


def test_empty_batches_make_no_plan():
    td.clear_plan_cache()
    assert td.fft(np.empty((0, 8)), axis=1).shape == (0, 8)
    assert td.rfftn(np.empty((4, 0, 8), np.float32), axes=(0, 2)).shape == (4, 0, 5)
    assert td.irfft(np.empty((5, 0)), axis=0).shape == (8, 0)
    assert td.plan_cache_stats() == {"entries": 0, "bytes": 0, "hits": 0, "misses": 0}


def test_a_repeated_transform_hits_the_plan_cache():
    td.clear_plan_cache()
    td.fft(np.ones(1000, complex))
    first = td.plan_cache_stats()
    td.fft(np.arange(1000, dtype=complex))
    assert (first["entries"], first["hits"], first["misses"]) == (1, 0, 1)
    assert td.plan_cache_stats() == {**first, "hits": 1}


@pytest.mark.parametrize("length", [1, 2, 5, 8])
def test_frequencies_are_in_hertz_for_time_in_any_unit(length):
    signal = td.tensor(np.ones(length), [td.Axis("t", step=2, unit="ms")], unit="V")
    full, half = td.fft(signal), td.rfft(signal)
    assert (full.axes[0].name, full.axes[0].unit, full.unit) == ("frequency", "Hz", "V")
    np.testing.assert_allclose(full.axes[0].coords, np.fft.fftfreq(length, 0.002), rtol=1e-15)
    np.testing.assert_allclose(half.axes[0].coords, np.fft.rfftfreq(length, 0.002), rtol=1e-15)
    centred = td.fftshift(full).axes[0]
    np.testing.assert_allclose(centred.coords, np.fft.fftshift(np.fft.fftfreq(length, 0.002)), rtol=1e-15)
    assert centred.step == pytest.approx(500 / length)
    np.testing.assert_array_equal(td.fftfreq(length, 0.002), np.fft.fftfreq(length, 0.002))
    np.testing.assert_array_equal(td.rfftfreq(length, 0.002), np.fft.rfftfreq(length, 0.002))


def test_other_axes_give_their_reciprocal():
    image = td.tensor(np.ones((4, 5)), [td.Axis("y", step=0.5, unit="mm"), "x"])
    axes = td.fft2(image).axes
    assert [(axis.name, axis.unit) for axis in axes] == [
        ("frequency_y", "1/mm"),
        ("frequency_x", "cycles/sample"),
    ]
    assert axes[0].coords.tolist() == [0, 0.5, -1, -0.5]
    assert td.ifft2(td.fft2(image)).axes == image.axes


ROUND_TRIPS = {
    "plain": lambda x: td.ifft(td.fft(x)),
    "shifted": lambda x: td.ifft(td.ifftshift(td.fftshift(td.fft(x)))),
    "centred": lambda x: td.ifft(td.fft(x, centered=True), centered=True),
    "real": lambda x: td.irfft(td.rfft(x)),
    "real, all axes": lambda x: td.irfftn(td.rfftn(x)),
    "inverse first": lambda x: td.fft(td.ifft(x)),
}


@pytest.mark.parametrize("trip", ROUND_TRIPS)
@pytest.mark.parametrize("unit", ["s", "ms", "mm", "kHz"])
@pytest.mark.parametrize("values", [[1.0, 2, 3, 4], [1.0, 2, 3, 4, 5], [7.0]])
def test_a_round_trip_restores_the_values_and_the_axis(values, unit, trip):
    back = ROUND_TRIPS[trip](td.tensor(values, [td.Axis("t", start=10, step=0.5, unit=unit)], unit="V"))
    assert_equal_to_rounding(back, values)
    axis = back.axes[0]
    assert (axis.name, axis.start, axis.step, axis.unit, back.unit) == ("t", 10, 0.5, unit, "V")


def test_an_inverse_of_another_length_keeps_the_duration():
    signal = td.tensor(np.ones(8), [td.Axis("t", start=3, step=2, unit="ms")])
    axis = td.irfft(td.rfft(signal), n=16).axes[0]
    assert (axis.size, axis.start, axis.step, axis.unit) == (16, 3, pytest.approx(1), "ms")
    padded = td.irfft(td.rfft(signal, n=11)).axes[0]
    assert (padded.size, padded.start, padded.step) == (11, 3, 2)


def test_centring():
    assert_equal_to_rounding(td.fft([0, 0, 1, 0, 0], norm="ortho", centered=True), np.full(5, 5**-0.5))
    array = random_array(np.random.default_rng(3), (2, 5, 6), np.complex128)
    for name in ["fft2", "ifft2"]:
        expected = np.fft.fftshift(getattr(np.fft, name)(np.fft.ifftshift(array, (1, 2))), (1, 2))
        assert_equal_to_rounding(getattr(td, name)(array, centered=True), expected)


def test_a_shift_leaves_the_channels_of_a_spectrum_alone():
    spectrum = td.fft(td.tensor(np.eye(4), [td.Axis("time", unit="s"), "channel"]))
    np.testing.assert_array_equal(td.fftshift(spectrum), np.fft.fftshift(np.asarray(spectrum), 0))


def test_jitter_is_forgiven_and_a_gap_is_not():
    jittered = td.tensor(np.ones(5), [td.Axis("t", coords=[0, 0.101, 0.2, 0.299, 0.4], unit="s")])
    assert td.rfft(jittered).axes[0].step == pytest.approx(2)
    gapped = td.tensor(np.ones(6), [td.Axis("t", coords=[0, 1, 2, 4, 5, 6], unit="s")])
    with pytest.raises(td.InputError, match="not evenly sampled: it steps by 2 at 2"):
        td.fft(gapped)


def test_an_inverse_places_bins_by_their_frequencies():
    values = np.random.default_rng(4).standard_normal(32)
    x = td.calibrate(values, fs=32, start=3)
    bins = np.fft.fftfreq(32, 1 / 32)
    band = td.irfft(td.rfft(x, norm="ortho").sel(frequency=slice(5, 9)))
    assert_equal_to_rounding(
        band, np.fft.ifft(np.fft.fft(values) * ((abs(bins) >= 5) & (abs(bins) < 9))).real
    )
    middle = td.ifft(td.fft(x).sel(frequency=slice(-2, 6)))
    assert_equal_to_rounding(middle, np.fft.ifft(np.fft.fft(values) * ((bins >= -2) & (bins < 6))))
    assert band.axes == middle.axes == x.axes
    measured = td.tensor(np.fft.fftshift(np.fft.fft(values)), [td.Axis("f", start=-16, unit="Hz")])
    assert_equal_to_rounding(td.ifft(measured), values)


def test_a_padded_or_weighted_spectrum_keeps_its_norm():
    wave = [np.cos(2 * np.pi * 3 * np.arange(count) / count) for count in (16, 32)]
    x = td.calibrate(wave[0], fs=16)
    half, full = td.rfft(x, norm="forward"), td.fftshift(td.fft(x, norm="forward"))
    for finer in [td.irfft(td.pad(half, (0, 8))), td.ifft(td.pad(full, 8))]:
        assert_equal_to_rounding(finer, wave[1])
        assert finer.axes[0].step == 1 / 32
    assert_equal_to_rounding(td.irfft(td.interp(half, td.rfft(x))), wave[0])
    assert_equal_to_rounding(td.irfft(half / td.tensor(np.full(9, 2.0), list(half.axes))), wave[0] / 2)


def test_a_given_argument_wins_over_what_is_remembered():
    values = np.random.default_rng(5).standard_normal(9)
    spectrum = td.fft(values, norm="ortho", centered=True)
    assert_equal_to_rounding(td.ifft(spectrum, norm="backward"), values / 3)
    assert_equal_to_rounding(
        td.ifft(spectrum, centered=False), np.fft.ifft(np.asarray(spectrum), norm="ortho")
    )


def test_each_axis_remembers_its_own_norm():
    values = np.random.default_rng(6).standard_normal((4, 9))
    assert_equal_to_rounding(
        td.ifft2(td.fft(td.fft(values, axis=0, norm="ortho"), axis=1, norm="forward")), values
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: td.ifft(td.rfft(x)), "one-sided"),
        (lambda x: td.irfft(td.fft(x)), "two-sided"),
        (lambda x: td.ifft(td.fft(x, norm="ortho") + td.fft(x)), "give norm"),
        (lambda x: td.ifft(td.fft(x, norm="ortho") / td.fft(x, norm="ortho")), "give norm"),
        (lambda x: td.ifft(td.calibrate(td.fft(x), start=0.01)), "no longer"),
        (lambda x: td.istft(td.stft(x) + td.stft(x, window="hamming")), "give window"),
    ],
)
def test_what_cannot_be_undone_is_refused(call, message):
    with pytest.raises(td.InputError, match=message):
        call(np.arange(32.0))
