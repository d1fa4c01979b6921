"""A step of each registered operation, and all that can be told of a step's results."""

import json
import zipfile

import numpy as np

import tensordesk as td
from tensordesk import _native

SIDE = 16
_ARGUMENTS = {
    "butterworth": {"low": 1.5},
    "broadcast_to": {"shape": (2, SIDE, SIDE)},
    "cp": {"rank": 2, "max_iter": 3},
    "cp_sweep": {"ranks": (1, 2), "max_iter": 3},
    "split_half": {"rank": 1},
    "drop": {"selection": {"time": 0.25}},
    "fit": {"model": "linear"},
    "dynamic_slice": {"starts": (1, 2), "sizes": (3, 4)},
    "dynamic_update_slice": {"starts": (0, 0)},
    "convert": {"unit": "mV"},
    "filter": {"low": "1.5 Hz", "order": 2},
    "notch": {"frequency": 1},
    "bearing_faults": {"speed": 90, "geometry": (8, 1, 4)},
    "order_map": {"max_order": 4},
    "fold": {"shape": (SIDE, 4, 4)},
    "resample": {"num": 24},
    "tone": {"duration": 0.01},
    "chirp": {"duration": 0.01},
    **{name: {"shape": (3, 4)} for name in ("zeros", "ones", "full", "random")},
}
_INPUTS = {
    "einsum": lambda x: ["ij,kj->ik", x, x],
    "evidence": lambda x: [x, td.svd(x)],
    **{name: lambda x: [td.pca(x, 2), x] for name in ("diagnose", "project")},
    "fit": lambda x: [x],
    "mask": lambda x: [x, x > 1],
    "mask_scatter": lambda x: [
        td.tensor(np.ones((9, 9)), [td.Axis(name, 300, 20, "nm") for name in ("ex", "em")])
    ],
    "gather": lambda x: [x, np.array([3, 0])],
    "bearing_faults": lambda x: [td.spectrum(x)],
    "calibrate_sound": lambda x: [x, np.sin(np.arange(1000))],
    "confidence": lambda x: [td.welch(x, nperseg=4)],
    "epochs": lambda x: [x, [0.5, 1]],
    **{
        name: lambda x: [_humming(x)]
        for name in ("distortion", "envelope_spectrum", "octaves", "sound_level", "tachometer")
    },
    **{
        name: lambda x: [_humming(x), 1500]
        for name in ("by_angle", "order_map", "order_track", "synchronous_average")
    },
    "interp": lambda x: [x, [0.3, 0.7]],
    "istft": lambda x: [td.stft(x)],
    "lu_solve": lambda x: [*list(td.lu_factor(x))[:2], x],
    "power": lambda x: [x, 3],
    "reconstruct": lambda x: [td.tucker(x)],
    "scatter": lambda x: [x, np.arange(SIDE), x],
    "where": lambda x: [x > 1, x, 0.0],
    **{name: lambda x: [[x, x]] for name in ("concatenate", "stack")},
}


def _humming(x):
    return td.with_unit(td.mean(x) * td.tone(25, 400, 2), "Pa")


def any_input(generator):
    """Positive definite, and a signal along its second axis."""
    root = generator.uniform(0.1, 1, (SIDE, SIDE))
    return td.tensor(root @ root.T / SIDE + np.eye(SIDE), ["", td.Axis("time", 0, 0.125, "s")], unit="V")


def step_of(name, x, workspace, /, **arguments):
    operation = _native.operation(name)
    inputs = _INPUTS[name](x) if name in _INPUTS else [x] * len(operation.inputs)
    return getattr(td, name)(*inputs, **_ARGUMENTS.get(name, {}) | arguments, workspace=workspace)


def outputs_of(step):
    """By their names."""
    value = step.value
    if isinstance(value, td.Tensor):
        return {step.name: value}
    fields = value._asdict() if isinstance(value, tuple) else vars(value)
    return {
        f"{step.name}.{field}.{index}": each
        for field, part in fields.items()
        if not field.startswith("_")
        for index, each in enumerate(part if isinstance(part, tuple) else [part])
    }


def facts_of(tensor):
    return tensor.dtype, tensor.shape, np.asarray(tensor).tobytes(), tensor.axes, tensor.unit, tensor.attrs


def results_of(workspace):
    return {name: facts_of(each) for step in workspace for name, each in outputs_of(step).items()}


def manifest_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("workspace.json"))


def sketch_of(tensor):
    """Its shape, axes and unit; and its norm with two weighted sums, which any other values would change."""
    values = np.nan_to_num(np.asarray(tensor).astype(complex).ravel(), nan=-1)
    total = np.sum(values * np.cos(np.arange(values.size) ** 2))
    axes = [[axis.name, axis.unit, axis.size] for axis in tensor.axes]
    ends = [float(each) for axis in tensor.axes for each in (axis.coords[[0, -1]] if axis.size else [])]
    return {
        "axes": axes,
        "unit": tensor.unit,
        "ends": ends,
        "sums": [np.linalg.norm(values), total.real, total.imag],
    }


def sketches_of(workspace):
    tensors = {name: each for step in workspace for name, each in outputs_of(step).items()}
    tensors |= {f"view {index}": view.data for index, view in enumerate(workspace.views)}
    return {name: sketch_of(each) for name, each in tensors.items()}
