"""For test_every_operation: measurements of signals whose size comes from each line of its input."""

import numpy as np
from scipy import signal, stats

import tensordesk as td

RATE = 8000
TIME = np.arange(RATE) / RATE
TONE = np.sin(2 * np.pi * 1000 * TIME)
PULSES = np.sin(2 * np.pi * 25 * TIME)


def size(x):
    return x[:, :2, 0]


def sound(x, wave=TONE):
    return td.tensor(size(x)[..., None] * wave, [None, None, td.Axis("time", 0, 1 / RATE, "s")], "Pa")


def near(expected, part=..., tolerance=1e-3):
    return lambda found: np.testing.assert_allclose(
        found[part], np.broadcast_to(expected, found[part].shape), rtol=tolerance
    )


def one(expected, part=..., tolerance=1e-3):
    return lambda x: (near(expected(size(x)), part, tolerance),)


def statistics(x):
    rms = np.sqrt(np.mean(x**2, -1))
    moments = (stats.moment(x, power, -1) / x.std(-1) ** power if x.size else rms for power in (3, 4))
    return x.mean(-1), rms, x.std(-1), x.min(-1), x.max(-1), np.ptp(x, -1), x.max(-1) / rms, *moments


def multitaper(x):
    tapered = signal.windows.dpss(x.shape[-1], 2, 3) * (x - x.mean(-1, keepdims=True))[..., None, :]
    return np.mean(abs(np.fft.rfft(tapered)) ** 2, -2) * [1, *[2] * 7, 1]


def distortion(x):
    above = lambda found: np.testing.assert_array_less(150, found)  # noqa: E731
    return near(1000), near(size(x)), near(0.1), above, near(20), near(20), near(3.0294)


def peak_of(values):
    return td.tensor(values, [None, None, td.Axis("frequency", 0, 1, "Hz")])


MEASURING_CASES = {
    "median": (lambda x: td.median(x, (1, 2)), lambda x: np.median(x.reshape(len(x), 256), 1)),
    "quantile": (lambda x: td.quantile(x, [0.2, 1], 1), lambda x: np.sort(x, 1)[:, [3, 15]].swapaxes(0, 1)),
    "var": (lambda x: td.var(x, 1, ddof=1), lambda x: x.var(1, ddof=1)),
    "measure": (td.measure, statistics),
    "check": (lambda x: td.check(x, 1.2, 1.7), lambda x: (x, (x >= 1.2) & (x <= 1.7))),
    "annotate": (lambda x: td.annotate(td.calibrate(x, 2, fs=1), [{"label": "a", "start": 1}]), lambda x: x),
    "band_power": (td.band_power, lambda x: np.mean(x**2, -1)),
    "occupied_bandwidth": (
        lambda x: td.occupied_bandwidth(sound(x), 0.5),
        lambda x: (near(1000), near(1000), near(0.5, tolerance=0.1)),
    ),
    "distortion": (
        lambda x: td.distortion(sound(x, TONE + np.sin(2 * np.pi * 2000 * TIME) / 10)),
        distortion,
    ),
    "confidence": (
        lambda x: td.confidence(td.tensor(x, unit="V²", attrs={"freedom": 9})),
        lambda x: tuple(near(9 * x / stats.chi2.ppf(each, 9), tolerance=1e-9) for each in (0.975, 0.025)),
    ),
    "weight": (lambda x: td.weight(peak_of(x), "Z"), lambda x: x),
    "octaves": (lambda x: td.octaves(sound(x), 1), one(lambda each: each**2 / 2, (..., 5))),
    "sound_level": (
        lambda x: td.sound_level(sound(x), speed="leq"),
        one(lambda each: 20 * np.log10(each / 8**0.5 * 1e5)),
    ),
    "calibrate_sound": (
        lambda x: td.calibrate_sound(x, TONE, 100),
        lambda x: (near(x * 8**0.5, tolerance=1e-9),),
    ),
    "tachometer": (lambda x: td.tachometer(sound(x, PULSES)), one(lambda each: 1500)),
    "by_angle": (lambda x: td.by_angle(sound(x, PULSES), 1500, 3), one(lambda each: each, (..., 82))),
    "synchronous_average": (
        lambda x: td.synchronous_average(sound(x, PULSES), 1500, 3),
        one(lambda each: each, (..., 2)),
    ),
    "order_track": (
        lambda x: td.order_track(sound(x), 1500, 40),
        one(lambda each: each / 2**0.5, (..., 0, 2)),
    ),
    "order_map": (lambda x: td.order_map(sound(x), 1500), one(lambda each: each / 2**0.5, (..., 320, 0))),
    "envelope_spectrum": (
        lambda x: td.envelope_spectrum(sound(x, TONE * (2 + PULSES)), 500, 1500),
        one(lambda each: each, (..., 102), 0.01),
    ),
    "bearing_faults": (
        lambda x: td.bearing_faults(peak_of(x[..., :1] * np.ones(16)), 180, (8, 1, 4)),
        lambda x: (near([9, 15, 5.625, 1.125]), x[..., :1] * np.ones(4), 0 * x[..., :4]),
    ),
    "cepstrum": (td.cepstrum, lambda x: np.fft.irfft(np.log(abs(np.fft.rfft(x))))[..., :9]),
    "multitaper": (lambda x: td.multitaper(x, 2), multitaper),
    "lomb_scargle": (
        lambda x: td.lomb_scargle(x, 1 / 16, 7 / 16, 7),
        lambda x: (near(abs(np.fft.rfft(x))[..., 1:8] / 8, tolerance=1e-8),),
    ),
    "cwt": (lambda x: td.cwt(sound(x), 1000, 1000), one(lambda each: each, (..., 0, 4002))),
    "find_events": (
        lambda x: td.find_events(sound(x, TIME >= 0.5), 0.5),
        lambda x: (near(0.5), near(1), near(size(x)[..., None])),
    ),
    "hold": (lambda x: td.hold(x), lambda x: x),
    "trigger": (
        lambda x: td.trigger(sound(x, 1.0 * (TIME >= 0.5)), 0.5, 10 / RATE),
        lambda x: size(x)[..., None] * (np.arange(10) >= 1),
    ),
    "epochs": (lambda x: td.epochs(x, [3, 9], 1, 2), lambda x: np.stack([x[..., 2:5], x[..., 8:11]])),
}
