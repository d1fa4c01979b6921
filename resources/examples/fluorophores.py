"""How many fluorophores? Writes its data, the loadings and reports into the current folder."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import tensordesk as td


def bells(nanometres: NDArray[np.int_], centres: list[int], width: float) -> NDArray[np.float64]:
    distances: NDArray[np.float64] = np.subtract.outer(nanometres, centres) / width
    return np.exp(-(distances**2) / 2)


# Sixty tables, as a spectrometer saves them. Scattered light swamps the cells near the diagonal.
random = np.random.default_rng(1)
excitation, emission = np.arange(240, 340, 4), np.arange(280, 480, 4)
Path("samples").mkdir(exist_ok=True)
for number in range(1, 61):
    amounts = random.uniform(1, 9, 3)
    light = bells(excitation, [260, 285, 315], 12) * amounts @ bells(emission, [310, 360, 420], 20).T
    light += random.normal(0, 0.02, light.shape)
    light[np.abs(excitation[:, None] - emission) < 6] = 500
    header = "excitation (nm)," + ",".join(f"{each} nm" for each in emission)
    np.savetxt(f"samples/s{number:02}.csv", np.c_[excitation, light], "%.5g", ",", header=header, comments="")

ws = td.Workspace()
eem = ws.open(Path("samples").glob("*.csv"), axes=["excitation", "emission"], name="eem")
clean = td.mask_scatter(eem, width="6 nm", raman_width=0, name="clean")
sweep = td.cp_sweep(clean, ranks=range(2, 8), non_negative=True, max_iter=150, halves=False, name="sweep")

# Ranks that are too high converge slowly, which the report will say.
warnings.filterwarnings("ignore", "rank .* did not converge")
# The rank that explains nearly all, with a core that is still consistent.
good = (np.asarray(sweep.explained) > 0.999) & (np.asarray(sweep.core_consistency) > 90)
rank = int(sweep.explained.axes[0].coords[good][0])
model = td.cp(clean, rank=rank, non_negative=True, name="model")

ws.plot(
    clean,
    title="The first sample",
    color_label="intensity",
    caption="Scattered light is left out of the fit.",
)
for mode in ("excitation", "emission"):
    loadings = ws.plot(model.factors[mode], title=f"Loadings by {mode}", y_label="loading")
    loadings.save(f"{mode}.csv")
ws.plot(model.errors, y_scale="log", title="Course of the fit", y_label="relative error")
ws.set_report(
    title="Fluorophores in sixty samples",
    notes=f"Rank {rank} is the lowest that explains over 99.9 % with a core consistency above 90.",
    sections=["notes", "results", "figures", "steps", "inputs", "versions", "script"],
)
ws.report("fluorophores.pdf")
ws.report("fluorophores.html")
print(f"There are {rank} fluorophores")
