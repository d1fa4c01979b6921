"""Makes the fixture of a new version of the format: `freeze_defaults.py FOLDER`.

It saves a step of every operation, and the cases in which a default is chosen from the data, with the
numbers that this build gives. Steps whose names begin with "fault" had a wrong default in version 1.
"""

import json
import os
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np

import tensordesk as td
from any_step import any_input, sketches_of, step_of

generator = np.random.default_rng(1)


def noise(*shape):
    return generator.standard_normal(shape)


def add_files(ws):
    Path("table.csv").write_text("a,b\n" + "".join(f"{a:.2f},{b:.2f}\n" for a, b in noise(40, 2)))
    np.savetxt("wide.csv", noise(10, 12), "%.2f", ",")
    np.save("columns.npy", noise(24, 12).astype("f4"))
    np.save("channels.npy", noise(40, 2))
    with h5py.File("array.h5", "w") as file:
        file.create_dataset("data", data=noise(66, 65) > 0, compression=9).attrs["fs"] = 10
    ws.open("array.h5", name="stated_rate")
    noise(40, 2).tofile("frames.f64")
    td.hilbert(ws.open("frames.f64", shape=(-1, 2), name="interleaved"), name="fault_frames")
    td.hilbert(ws.open("frames.f64", shape=(-1, 2), fs=10, name="timed_frames"), name="after_frames")
    ws.open("table.csv", name="table")
    ws.open("channels.npy", fs=10, name="channels")
    ws.open("wide.csv", fs=10, name="fault_rate_of_table")
    with suppress(td.InputError):
        td.rfft(ws.open("columns.npy", fs=10, name="fault_rate"), name="after_rate")
    ws.plot(ws.open("wide.csv", name="wide"), kind="line")
    ws.plot(ws["wide"])
    ws.plot(ws["table"])


def add_cases(ws):
    time = td.Axis("time", 0, 0.01, "s")
    x = ws.add(td.tensor(noise(64) + 5, [time], "V"), name="x")
    y = ws.add(td.tensor(noise(64), [time], "V"), name="y")
    radio = ws.add(td.tensor(noise(64) + 1j * noise(64) + 2, [time], attrs={"carrier": 1e3}), name="radio")
    image = ws.add(td.tensor(noise(9, 10), ["y", "x"]), name="image")
    colours = ws.add(td.tensor(noise(9, 10, 3), ["y", "x", "channel"]), name="colours")
    tall, columns = ws.add(noise(40, 3), name="tall"), ws.add(noise(40, 12), name="columns2")
    table, psd, gain = ws["table"], td.welch(x), abs(td.transfer_function(x, y))
    td.save("spectrum.npz", td.fft(x.value[:9], norm="ortho", centered=True))
    kept = ws.open("spectrum.npz", name="stored")
    td.save("segments.npz", td.stft(x.value))
    cases = {
        "fault_welch": lambda: td.welch(table),
        "fault_rfft": lambda: td.rfft(table),
        "fault_detrend": lambda: td.detrend(tall),
        "fault_doubt": lambda: td.hilbert(columns),
        "fault_pair": lambda: td.convolve(table, np.array([1.0, 2])),
        "fault_kernel_first": lambda: td.correlate(np.array([1.0, 2]), tall),
        "fault_slice": lambda: td.slice(tall, 1, 3),
        "fault_fft2": lambda: td.fft2(colours),
        "fault_fftn": lambda: td.fftn(colours),
        "fault_shift": lambda: td.fftshift(colours),
        "fault_cumsum": lambda: td.cumsum(table),
        "fault_norm": lambda: td.irfft(td.rfft(x, norm="ortho")),
        "fault_centred": lambda: td.ifft2(td.fft2(image, centered=True)),
        "fault_shifted": lambda: td.ifft(td.fftshift(td.fft(x))),
        "fault_one_side": lambda: td.ifft(td.rfft(x)),
        "fault_two_sides": lambda: td.irfft(td.fft(x)),
        "fault_cut": lambda: td.ifft(td.fft(x)[3:20]),
        "fault_carrier": lambda: td.welch(radio),
        "fault_mirror": lambda: td.butterworth(radio, 10, 20),
        "fault_ends": lambda: td.resample(x, fs=50),
        "fault_beyond": lambda: td.interp(x, [0.1, 0.9]),
        "fault_short": lambda: td.coherence(x[:12], y[:12]),
        "fault_decibels": lambda: td.db(gain * psd),
        "decibels_of_product": lambda: td.db(psd * gain),
        "fault_unknown_kind": lambda: td.db(psd * psd),
        "fault_late": lambda: td.detrend(td.outer(td.find_peaks(x).height, np.array([1.0, 5, 2]))),
        "bare_fft": lambda: td.fft(tall),
        "bare_cumsum": lambda: td.cumsum(tall),
        "given_axis": lambda: td.welch(table, axis=0),
        "round_trip": lambda: td.ifft(td.fft(x)),
        "given_norm": lambda: td.irfft(td.rfft(x, norm="ortho"), norm="ortho"),
        "filtered": lambda: td.butterworth(ws["channels"], 1, 2),
        "within": lambda: td.interp(x, [0.1, 0.2]),
        "from_segments": lambda: td.istft(ws.open("segments.npz")),
        "decibels": lambda: td.db(psd),
        "from_file": lambda: td.ifft(kept, norm="ortho", centered=True),
    }
    for name, case in cases.items():
        with suppress(td.InputError):
            case().set(name=name)


def main(folder):
    folder.mkdir(exist_ok=True)
    if (folder / "defaults.tdesk").exists():
        sys.exit("a fixture is never rewritten")
    os.chdir(folder)
    warnings.simplefilter("ignore")
    ws = td.Workspace()
    square = ws.add(any_input(generator), name="square")
    for name in td.operations():
        step_of(name, square, ws, name=f"every_{name}")
    add_files(ws)
    add_cases(ws)
    lines = [f"{json.dumps(name)}: {json.dumps(sketch)}" for name, sketch in sketches_of(ws).items()]
    Path("defaults.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    ws.save("defaults.tdesk")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
