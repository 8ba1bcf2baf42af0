"""Synthetic recordings."""

import numpy as np
import pytest


def voice(rate=16_000, pitch=140.0, seconds=0.6):
    """Harmonics up to 7 kHz or the Nyquist frequency, with vibrato and a swell: one sound at any rate."""
    time = np.arange(round(rate * seconds)) / rate
    phase = 2 * np.pi * pitch * (time + 0.002 * np.sin(2 * np.pi * 5 * time))
    orders = np.arange(1, int(min(7000, 0.46 * rate) / pitch))[:, None]
    return (
        0.2 * (np.sin(orders * phase) / orders).sum(axis=0) * (0.6 - 0.4 * np.cos(2 * np.pi * time / seconds))
    )


def record(path, signal=None, rate=16_000, **options):
    soundfile = pytest.importorskip("soundfile")
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, voice(rate) if signal is None else signal, rate, **options)
