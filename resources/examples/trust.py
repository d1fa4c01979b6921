"""Can I trust it? Writes a script that replays the analysis, and reports, into the current folder."""

import runpy
from pathlib import Path

import numpy as np

import tensordesk as td

ws = td.Workspace()
hilbert = ws.add(1 / (1 + np.add.outer(range(8), range(8))), name="hilbert")
svd = td.svd(hilbert, name="svd")
evidence = td.evidence(hilbert, svd, name="evidence")

# The size and cost of a product are known before it starts, and it can be cancelled.
large = td.broadcast_to(ws.add(np.float32(1), name="one"), (12000, 12000), name="large")
planned = td.infer("einsum", "ij,jk->ik", large, large)
td.einsum("ij,jk->ik", large, large, name="product").cancel()
ws.remove("one")

ws.plot(svd.S, y_scale="log", title="Singular values", y_label="singular value")
ws.plot(svd.U, x=0, show=[0, 1, 2], title="The leading vectors")
ws.set_report(
    title="SVD of the Hilbert matrix of order 8",
    notes=f"A product of shape {planned.shape} would take {planned.cost:.2g} operations, and was cancelled.",
)
ws.report("trust.pdf")
ws.report("trust.html")

Path("replay.py").write_text(ws.script())
replayed = runpy.run_path("replay.py")["svd"]
print(f"The condition number is {float(evidence.condition.value):.4g}")
print(f"The replay gives the same numbers: {np.array_equal(replayed.S, svd.S)}")
