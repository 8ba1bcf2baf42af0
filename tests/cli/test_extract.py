import subprocess
import sys

import pytest

from evofs import read_table
from tests.speech.sounds import record, voice


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    pytest.importorskip("opensmile")
    monkeypatch.chdir(tmp_path)
    for number, file in enumerate(["joy/ann_1.wav", "joy/bo_1.wav", "sad/ann_2.wav", "sad/bo_2.wav"]):
        record(tmp_path / "audio" / file, voice(pitch=100 + 30 * number))
    (tmp_path / "audio/sad/[bold]broken.wav").write_text("not audio")
    return tmp_path


@pytest.mark.parametrize("out", ["features.csv", "features.parquet"])
def test_writes_a_labelled_table_and_names_what_it_skips(evofs, corpus, out):
    (corpus / "ratings.csv").write_text("clip,valence\nann_1,5\nann_2,1\nbo_1,4\nbo_2,2\n")
    labels = "--folders", "emotion", "--pattern", "{speaker}_*", "--metadata", "ratings.csv"
    result = evofs("extract", "audio", "--out", out, *labels, "--normalize-speakers")
    table = read_table(out)
    assert table.shape == (4, 388)
    assert table.iloc[2, :4].tolist() == ["sad/ann_2.wav", "ann", "sad", 1]
    assert table["pcm_zcr_sma_amean"].abs().tolist() == pytest.approx([1] * 4)
    assert "Skipped 'sad/[bold]broken.wav'" in result.stderr
    assert "1 skipped" in result.stderr


def test_replaces_a_file_only_with_force(evofs, corpus):
    (corpus / "out.csv").write_text("mine")
    assert "--force" in evofs("extract", "audio", "--out", "out.csv", code=2).stderr
    evofs("extract", "nowhere", "--out", "out.csv", "--force", code=2)
    refused = evofs("extract", "audio", "--out", "out.csv", "--metadata", "out.csv", "--force", code=2)
    assert "is the input" in refused.stderr
    assert (corpus / "out.csv").read_text() == "mine"
    evofs("extract", "audio", "--out", "out.csv", "--force")
    assert len(read_table("out.csv")) == 4
    assert sorted(path.name for path in corpus.iterdir()) == ["audio", "out.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "missing/out.csv"], "Cannot write"),
        (["--out", "out.wav"], "Cannot tell a format"),
        (["--out", "audio"], "is a folder"),
        (["--out", "o.csv", "--set", "IS10", "--config", "own.conf"], "not both"),
        (["--out", "o.csv", "--sample-rate", "16"], "sample rate must"),
        (["--out", "o.csv", "--jobs", "0"], "number of cores"),
    ],
)
def test_mistakes_are_found_before_any_recording_is_read(evofs, corpus, arguments, message):
    result = evofs("extract", "audio", *arguments, code=2)
    assert message in result.stderr
    assert "Skipped" not in result.stderr


def test_without_the_extra_it_says_what_to_install_and_on_what_terms(evofs, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensmile", None)
    message = evofs("extract", tmp_path, "--out", tmp_path / "out.csv", code=2).stderr
    assert 'pip install ".[audio]"' in message
    assert "non-commercial" in message


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "evofs", "extract", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--config" in result.stdout
    assert not {"numpy", "pandas", "opensmile"} & set(result.stderr.split())


def test_a_home_folder_with_an_accent_gets_a_message(evofs, corpus, monkeypatch):
    import opensmile

    (home := corpus / "José").symlink_to(opensmile.Smile(opensmile.FeatureSet.IS09).default_config_root)
    monkeypatch.setattr(opensmile.Smile, "default_config_root", str(home))
    assert "only paths in ASCII" in evofs("extract", "audio", "--out", "out.csv", code=2).stderr
