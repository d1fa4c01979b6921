"""What is that burst? Writes its data, the burst alone and reports into the current folder."""

import numpy as np

import tensordesk as td

# Two seconds around 433.92 MHz, with two bursts half a second, 375 kHz and 20 dB apart.
time = np.arange(2_000_000) / 1e6
air = np.random.default_rng(1).normal(0, 0.002, (time.size, 2)) @ [1, 1j]
for start, offset, amplitude in [(0.6, -125e3, 0.5), (1.1, 250e3, 0.05)]:
    air += amplitude * np.exp(2j * np.pi * offset * time) * ((time >= start) & (time < start + 0.2))
axis = td.Axis("time", step=1e-6, unit="s")
td.save("air.sigmf-meta", td.tensor(air.astype(np.complex64), [axis], attrs={"carrier": 433.92e6}))

ws = td.Workspace()
recording = ws.open("air.sigmf-meta", name="recording")
psd = td.welch(recording, nperseg=1024, name="psd")
carriers = td.find_peaks(td.db(psd, name="level"), prominence=20, name="carriers")
waterfall = td.spectrogram(recording, nperseg=128, max_columns=1000, pool="mean", name="waterfall")
burst = td.sel(recording, {"time": slice(0.6, 0.8)}, name="burst")
td.save("burst.sigmf-meta", burst)

ws.plot(recording, y_scale="db", y_range=(-60, 0), title="Magnitude")
ws.plot(carriers, title="Spectrum", caption="Two-sided, and centred on the carrier.")
ws.plot(waterfall, y_scale="db", cursors=(0.7, 1.2), cursors_y=(433.795e6, 434.17e6), title="Waterfall")
ws.set_report(title="Two bursts near 433.92 MHz", notes="The first burst is exported as burst.sigmf-meta.")
ws.report("burst.pdf")
ws.report("burst.html")
print(f"The bursts are {np.diff(carriers.position)[0] / 1e3:.0f} kHz apart")
