"""What the tests that run on each device share."""

import numpy as np

import tensordesk as td

_ON_THE_HOST = """
baseline butterworth filter find_peaks interp notch resample unwrap median quantile measure band_power
occupied_bandwidth distortion octaves sound_level calibrate_sound tachometer by_angle synchronous_average
order_track order_map envelope_spectrum bearing_faults lomb_scargle cwt find_events fit hold trigger
"""
HOST_ONLY = set(_ON_THE_HOST.split())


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
