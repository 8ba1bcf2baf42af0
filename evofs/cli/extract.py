"""``evofs extract``."""

from pathlib import Path
from typing import Any

import click

from evofs.cli import options
from evofs.errors import InputError
from evofs.report.notes import note

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("audio_dir", type=_PATH)
@click.option("--out", type=_PATH, required=True, metavar="FILE", help="The table, such as features.parquet.")
@click.option(
    "--set",
    "feature_set",
    metavar="NAME",
    help="IS09 to IS13, emobase, GeMAPSv01b, eGeMAPSv02 or ComParE_2016.  [default: IS09]",
)
@click.option(
    "--config", type=_PATH, metavar="FILE", help="An openSMILE configuration, such as emo_large.conf."
)
@click.option(
    "--metadata", type=_PATH, metavar="FILE", help="A table with a row of labels for each recording."
)
@click.option(
    "--file-column", metavar="COL", help="The metadata's column of file names.  [default: found by content]"
)
@click.option("--folders", metavar="NAMES", help="Labels from folder names: emotion, or speaker/emotion.")
@click.option(
    "--pattern",
    metavar="TEXT",
    help="Labels from file names: '{speaker}_*_{emotion}', a regular expression with named groups, or "
    "emodb, which is recognised without this option.",
)
@click.option("--normalize-speakers", is_flag=True, help="Make each feature a z-score within each speaker.")
@click.option(
    "--speaker-column", default="speaker", metavar="COL", help="The column of speakers.  [default: speaker]"
)
@click.option(
    "--sample-rate",
    type=int,
    metavar="HZ",
    help="Resample to this.  [default: 16000, or the lowest recording's if that is less]",
)
@options.jobs
@click.option("--force", is_flag=True, help="Replace the output file if it exists.")
def extract(
    audio_dir: Path,
    out: Path,
    feature_set: str | None,
    normalize_speakers: bool,
    speaker_column: str,
    jobs: int,
    force: bool,
    **settings: Any,
) -> None:
    """Turn a folder of recordings into a table of acoustic features.

    This needs the audio extra. openSMILE's licence is for research and other non-commercial use.
    """
    from evofs.io.writers import write_table
    from evofs.speech.acoustic_features import extract_features

    if feature_set is not None and settings["config"] is not None:
        raise InputError("Give --set or --config, not both.")
    _check_output(out, force, settings["metadata"])
    normalize = normalize_speakers and speaker_column
    table = extract_features(
        audio_dir, feature_set or "IS09", normalize=normalize, n_jobs=jobs, verbose=True, **settings
    )
    write_table(table, out)
    skipped = f"; {len(table.attrs['skipped']):,} skipped" if table.attrs["skipped"] else ""
    note(f"Saved {len(table):,} recordings × {table.shape[1]:,} columns in {out}{skipped}.")


def _check_output(out: Path, force: bool, metadata: Path | None) -> None:
    """Refuse an output that cannot or may not be written, before a long extraction is lost to it."""
    from tempfile import TemporaryFile

    from evofs.io.writers import check_format
    from evofs.runtime.storage import check_replaceable

    try:
        if out.is_dir():
            raise InputError(f"{out} is a folder. Give a file name, such as {out / 'features.parquet'}.")
        check_replaceable(out, [] if metadata is None else [metadata], force)
        check_format(out)
        TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
