"""What the tests that run on each device share."""

import numpy as np

import tensordesk as td

HOST_ONLY = {"baseline", "butterworth", "filter", "find_peaks", "interp", "notch", "resample", "unwrap"}


def has_double(device):
    try:
        td.infer("zeros", 1, device=device)
    except td.UnsupportedError:
        return False
    return True


DOUBLE_DEVICES = [device for device in td.devices() if has_double(device)]


def brought_back(tensor, device):
    assert tensor.device == device
    return np.asarray(tensor.to("cpu"))
