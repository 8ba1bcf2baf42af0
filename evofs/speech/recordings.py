"""Find recordings in a folder, and read them as mono signals at one sample rate."""

import os
from pathlib import Path

import numpy as np

from evofs.arrays import Floats
from evofs.errors import InputError

SUFFIXES = (".wav", ".wave", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf", ".sph")
#: These are looked for only so that they are named as skipped.
SUFFIXES_TO_CONVERT = (".m4a", ".aac", ".wma", ".amr", ".mp4", ".webm")
LOWEST_RATE = 8000
SHORTEST_SECONDS = 0.1
_FULL_SCALE = 32768


class Unusable(Exception):
    """A recording gives no features. The message is the reason."""


def find_recordings(folder: Path) -> list[str]:
    """The sorted relative paths of the audio files in ``folder`` and below it, hidden ones aside."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the recordings.")

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    files, seen = [], set()
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(root)) in seen:  # Links can lead in a circle.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [
            Path(root, name).relative_to(folder).as_posix()
            for name in names
            if name.lower().endswith(SUFFIXES + SUFFIXES_TO_CONVERT) and not name.startswith(".")
        ]
    if not files:
        raise InputError(f"{folder} holds no audio files ({', '.join(SUFFIXES)}).")
    return sorted(files)


def native_rate(path: Path) -> int:
    """The file's sample rate, once its header shows that it is worth reading."""
    import soundfile

    if path.suffix.lower() in SUFFIXES_TO_CONVERT:
        raise Unusable("this format cannot be read; convert it to WAV or FLAC")
    if any("\ud800" <= letter <= "\udfff" for letter in str(path)):
        raise Unusable("its name is not valid text; rename it")
    try:
        if path.stat().st_size == 0:
            raise Unusable("it is empty")
        header = soundfile.info(path)
    except (OSError, soundfile.SoundFileError) as error:
        raise _unreadable(error) from error
    if header.frames == 0:
        raise Unusable("it is empty")
    if header.duration < SHORTEST_SECONDS:
        raise Unusable(f"it is too short, at {header.duration:.3f} s; the least is {SHORTEST_SECONDS} s")
    if header.samplerate < LOWEST_RATE:
        raise Unusable(f"its sample rate of {header.samplerate} Hz is below {LOWEST_RATE} Hz")
    return int(header.samplerate)


def read_signal(path: Path, rate: int) -> Floats:
    """The mean of the file's channels at ``rate`` Hz, as floats on the 16-bit grid."""
    import audresample
    import soundfile

    try:
        channels, own_rate = soundfile.read(path, dtype="float32", always_2d=True)
    except (OSError, soundfile.SoundFileError) as error:
        raise _unreadable(error) from error
    if not np.isfinite(channels).all():
        raise Unusable("some of its samples are not numbers")
    # A microphone on one channel of two would otherwise come out at half its level.
    live = channels.any(axis=0)
    if not live.any():
        raise Unusable("it is silent")
    signal = channels[:, live].mean(axis=1)
    if own_rate != rate:
        signal = audresample.resample(signal, own_rate, rate)[0]
    # openSMILE casts to 16 bits, where a peak at or past full scale would wrap round.
    return np.clip(np.round(signal * _FULL_SCALE), -_FULL_SCALE, _FULL_SCALE - 1) / _FULL_SCALE


def _unreadable(error: Exception) -> Unusable:
    cause = getattr(error, "error_string", None) or getattr(error, "strerror", None) or error
    return Unusable(f"it cannot be read as audio ({str(cause).rstrip('.')})")
