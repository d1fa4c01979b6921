"""Is the bearing failing? Writes its data, a workspace and reports into the current folder."""

import numpy as np

import tensordesk as td

RATE = 25600


def record(path: str, knock: float, seed: int) -> None:
    """Four sensors on a motor that runs up to 30 Hz. A ball strikes the outer race 108 times a second."""
    time = np.arange(8 * RATE) / RATE
    speed = np.minimum(time / 2, 1)
    turns = 30 * np.cumsum(speed) / RATE
    shaft = sum(0.12 / order**2 * np.sin(2 * np.pi * order * turns) for order in (1, 2, 3))
    since_knock = (3.6 * turns % 1) / 108
    ringing = knock * speed * np.exp(-since_knock / 0.0011) * np.sin(2 * np.pi * 3200 * since_knock)
    noise = np.random.default_rng(seed).normal(0, 0.015, (time.size, 4))
    channels = (speed * shaft)[:, None] + ringing[:, None] * [1, 0.6, 0.2, 0.1] + noise
    td.save(path, td.calibrate(channels.astype(np.float32), 0, fs=RATE))


record("week1.wav", knock=0.2, seed=1)
record("week2.wav", knock=0.5, seed=2)

ws = td.Workspace()
motor = ws.open("week1.wav", unit="g", name="motor")
steady = td.sel(motor, {"time": slice(2.5, 8)}, name="steady")
drive_end = td.sel(steady, {"channel": 0}, name="drive_end")
fan_end = td.sel(steady, {"channel": 1}, name="fan_end")
psd = td.welch(steady, nperseg=16384, name="psd")
band = td.butterworth(drive_end, low=2000, high=4500, name="band")
envelope = td.abs(td.hilbert(band, name="analytic"), name="envelope")
lines = td.welch(envelope, nperseg=RATE, name="lines")
faults = td.find_peaks(
    td.sel(lines, {"frequency": slice(10, 500)}, name="low"), prominence=1e-6, name="faults"
)
coherence = td.coherence(drive_end, fan_end, nperseg=1024, name="coherence")
level = td.rms(steady, axis="time", name="level")

ws.plot(
    motor, show=[0], title="Run-up", caption="The drive end. The analysis starts at 2.5 s, at full speed."
)
ws.plot(psd, y_scale="db", x_range=(0, 200), harmonics=30, title="Shaft harmonics")
ws.plot(
    faults, y_scale="db", title="Envelope spectrum", caption="The fault line at 108 Hz and its multiples."
)
ws.plot(coherence, y_label="coherence", title="Drive end against fan end")
ws.set_report(
    title="Motor bearing: outer-race check",
    notes="The envelope of 2–4.5 kHz has lines at 108 Hz, the rate at which balls pass the outer race.",
)
ws.save("bearing.tdesk")
ws.report("bearing-week1.pdf")

motor.set(path="week2.wav")
ws.report("bearing.pdf")
ws.report("bearing.html")
print(f"The fault line is at {np.asarray(faults.position)[0]:.1f} Hz")
