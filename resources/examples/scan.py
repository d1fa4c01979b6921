"""Reconstruct a scan. Writes its data, a figure and reports into the current folder."""

import numpy as np

import tensordesk as td

# A head of ellipses, as six coils around it record it.
z, coil, y, x = np.ix_(np.linspace(-0.6, 0.6, 5), np.arange(6), *[np.arange(-64, 64) / 64] * 2)
head = sum(
    density * (((x - left) / width) ** 2 + ((y - top) / height) ** 2 + (z / depth) ** 2 < 1)
    for left, top, width, height, depth, density in [
        (0, 0, 0.7, 0.88, 1.4, 1),
        (0, 0, 0.63, 0.81, 1.3, -0.6),
        (-0.17, 0.05, 0.1, 0.33, 0.6, -0.3),
        (0.17, 0.05, 0.09, 0.28, 0.6, -0.3),
        (0.3, 0.48, 0.07, 0.07, 0.4, 0.5),
    ]
)
distance = np.abs(x + 1j * y - 1.1 * np.exp(1j * np.pi * coil / 3))
seen = head * np.exp(-(distance**2) / 1.6 + 2j * distance)
recorded = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(seen, (2, 3)), norm="ortho"), (2, 3))
waves = [td.Axis(name, start=-0.25, step=1 / 256, unit="1/mm") for name in ("ky", "kx")]
td.save("scan.h5", td.tensor(recorded.astype(np.complex64), ["slice", "coil", *waves]))

ws = td.Workspace()
kspace = ws.open("scan.h5", name="kspace")
coils = td.ifft2(kspace, norm="ortho", centered=True, name="coils")
image = td.rms(coils, axis="coil", name="image")
compression = td.svd(coils, axes=("coil", (0, 2, 3)), name="compression")

views = [
    ws.plot(kspace, y_scale="db", at={"slice": 2}, color_map="magma"),
    ws.plot(image, at={"slice": 2}, color_map="gray", color_label="magnitude"),
    ws.plot(compression.S, y_scale="log", title="Coil compression", y_label="singular value"),
]
ws.save_figure("scan.svg", views[:2], columns=2, size_mm=(180, 75))

trials = [trial for trial in coils.compare_devices() if not trial.refusal]
ws.set_report(
    title="Reconstruction of a six-coil scan",
    notes="\n".join(
        f"On {trial.device} the transform took {1000 * trial.compute:.1f} ms, and differs from the CPU's "
        f"result by {trial.relative_difference:.1g} of the largest value."
        for trial in trials
    ),
)
ws.report("scan.pdf")
ws.report("scan.html")
truth = np.sqrt(np.mean(np.abs(seen) ** 2, axis=1))
print(f"The image is right to {round(-np.log10(np.abs(np.asarray(image) - truth).max()))} decimals")
