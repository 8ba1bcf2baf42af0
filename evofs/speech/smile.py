"""Set up openSMILE with one of its feature sets, or with a user's configuration file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evofs.errors import InputError, unknown

_INCLUDE = re.compile(r"^[ \t]*\\\{(.*)\}[ \t]*$", re.MULTILINE)
_FILE_COMPONENT = re.compile(r"^[ \t]*instance\[\w+\]\.type\s*=\s*c\w*(Source|Sink)\b.*$", re.MULTILINE)
_OPTION = re.compile(r"\\cm\[(\w+)[^{\]]*(?:\{([^}]*)\})?.*")
_FUNCTIONALS_LEVEL = re.compile(r":cFunctionals\](?:\n(?!\s*\[).*)*?\n\s*writer\.dmLevel\s*=\s*(\w+)")
_PLUGS = "\n\\{\\cm[source{?}:the audio]}\n", "\n\\{\\cm[sink{?}:the features]}\n"


@contextmanager
def open_smile(feature_set: str, config: str | Path | None) -> Iterator[Any]:
    """An ``opensmile.Smile`` that gives functionals over a whole signal."""
    try:
        import opensmile
    except ImportError as error:
        raise InputError(
            "Extracting features needs the opensmile package. In the clone of evofs, run: "
            'pip install ".[audio]". openSMILE has its own licence, the audEERING Research License: it is '
            "free for research and other non-commercial use, and a product that uses it or its features "
            "needs a commercial licence."
        ) from error

    if config is None:
        sets = {name.casefold(): member for name, member in opensmile.FeatureSet.__members__.items()}
        if feature_set.casefold() not in sets:
            raise InputError(
                f"{unknown('feature set', feature_set, [member.name for member in opensmile.FeatureSet])} "
                "Other sets, such as emo_large, need their configuration file."
            )
        yield _smile(opensmile, sets[feature_set.casefold()])
        return

    shared = Path(_smile(opensmile, opensmile.FeatureSet.IS09).default_config_root, "shared")
    # Files written for the SMILExtract program read and write files themselves; here the caller does.
    text = _FILE_COMPONENT.sub("", _inline(Path(config), shared, {}))
    with TemporaryDirectory() as folder:
        adapted, log = Path(folder, "adapted.conf"), Path(folder, "log")
        adapted.write_text(text.join(_PLUGS), encoding="latin-1")
        try:
            smile = _smile(opensmile, str(adapted), _level(text, config), loglevel=1, logfile=str(log))
        except Exception as error:  # The package does not export its exception's class.
            cause = " ".join(log.read_text(encoding="latin-1").split()[:60]) if log.exists() else ""
            raise InputError(f"openSMILE cannot use {config}: {cause or error}") from error
        smile.logfile = None
        yield smile


def _smile(opensmile: Any, *arguments: Any, **settings: Any) -> Any:
    try:
        return opensmile.Smile(*arguments, **settings)
    except UnicodeEncodeError as error:
        raise InputError(
            f"openSMILE opens only paths in ASCII, which {error.object} is not. Install evofs in a virtual "
            "environment whose path has no accents and, for a configuration file, set TMPDIR to such a "
            "folder."
        ) from error


def _inline(path: Path, shared: Path, options: dict[str, str], parents: tuple[Path, ...] = ()) -> str:
    """The text of a configuration with its includes in place, but for its audio source and its sink."""
    if path.resolve() in parents:
        raise InputError(f"The configuration {path} includes itself.")
    try:
        # openSMILE reads bytes, and Latin-1 carries any bytes through unchanged.
        text = path.read_text(encoding="latin-1").removeprefix("\xef\xbb\xbf")
    except OSError as error:
        raise InputError(f"Cannot read the configuration {path}: {error.strerror}.") from error

    def included(match: re.Match[str]) -> str:
        name = match[1]
        if option := _OPTION.fullmatch(name):
            # An option's default is given once, and holds wherever the option comes again.
            if option[2] not in (None, "?"):
                options.setdefault(option[1], option[2])
            name = options.get(option[1], option[1])
        if name in ("source", "sink") or Path(name).name.startswith("standard_data_output"):
            return ""
        # A configuration is often downloaded alone, without the standard includes that the package has too.
        beside, standard = path.parent / name, shared / Path(name).name
        found = standard if standard.is_file() and not beside.exists() else beside
        return _inline(found, shared, options, (*parents, path.resolve()))

    return _INCLUDE.sub(included, text)


def _level(text: str, config: str | Path) -> str:
    """The level that holds the features: ``func`` by convention, else those of all functionals."""
    if re.search(r"^\s*writer\.dmLevel\s*=\s*func\s*$", text, re.MULTILINE):
        return "func"
    if levels := _FUNCTIONALS_LEVEL.findall(text):
        return ";".join(dict.fromkeys(levels))
    raise InputError(f"{config} has no cFunctionals component, so it does not give one row for a recording.")
