import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import resample

from evofs import EvofsWarning, InputError, extract_features
from tests.speech.sounds import record, voice

opensmile = pytest.importorskip("opensmile")

MEANS = ["pcm_RMSenergy_sma_amean", "F0_sma_amean", "pcm_zcr_sma_amean", "pcm_fftMag_mfcc_sma[1]_amean"]

# In the form that the SMILExtract program takes: it reads and writes files itself.
STANDALONE = """\
; Größe
[componentInstances:cComponentManager]
instance[dataMemory].type=cDataMemory
instance[audio].type=cWaveSource
instance[cut].type=cFramer
instance[power].type=cEnergy
instance[summary].type=cFunctionals
instance[table].type=cCsvSink
[audio:cWaveSource]
writer.dmLevel=wave
filename=\\cm[inputfile(I){missing.wav}:the input]
[cut:cFramer]
reader.dmLevel=wave
writer.dmLevel=frames
frameSize=0.02
frameStep=0.02
[power:cEnergy]
reader.dmLevel=frames
writer.dmLevel=power
writer.levelconf.isRb=0
writer.levelconf.growDyn=1
rms=1
log=0
[summary:cFunctionals]
reader.dmLevel=power
writer.dmLevel=summary
\\{../shared/FrameModeFunctionals.conf.inc}
functionalsEnabled=Extremes
[table:cCsvSink]
reader.dmLevel=summary
filename=unwanted.csv
\\{../shared/standard_data_output.conf.inc}
"""


def test_equals_the_reference_table_on_emodb(data_dir, tmp_path):
    expected = pd.read_parquet(data_dir / "emodb/emodb_is09.parquet")[::25].reset_index(drop=True)
    for file in expected["file"]:
        shutil.copy(data_dir / "emodb/wav" / file, tmp_path)
    pd.testing.assert_frame_equal(extract_features(tmp_path, n_jobs=2), expected, check_exact=True)


def test_channels_rates_and_formats_give_comparable_features(tmp_path):
    record(tmp_path / "a.wav")
    record(tmp_path / "b.WAV", np.column_stack([voice(44_100)] * 2), 44_100)
    record(tmp_path / "c.flac", rate=48_000, subtype="PCM_24")
    record(tmp_path / "d.wav", np.column_stack([voice(22_050), 0 * voice(22_050)]), 22_050, subtype="FLOAT")
    means = extract_features(tmp_path)[MEANS].to_numpy()
    assert means == pytest.approx(np.tile(means[0], (4, 1)), rel=0.02)


def test_a_telephone_recording_sets_the_band_for_all(tmp_path):
    record(tmp_path / "studio.wav")
    record(tmp_path / "telephone.wav", resample(voice(), 4800), 8000)
    with pytest.warns(EvofsWarning, match="8000 Hz, the rate of 'telephone.wav'"):
        means = extract_features(tmp_path)[MEANS].to_numpy()
    assert means[0] == pytest.approx(means[1], rel=0.05)
    apart = extract_features(tmp_path, sample_rate=16_000)[MEANS].to_numpy()
    assert apart[0] != pytest.approx(apart[1], rel=0.2)


def test_peaks_past_full_scale_do_not_wrap_round(tmp_path):
    record(tmp_path / "a.wav", np.clip(5 * voice(), -1, 0.9999))
    record(tmp_path / "b.wav", 5 * voice(), subtype="FLOAT")
    means = extract_features(tmp_path)[MEANS].to_numpy()
    assert means[0] == pytest.approx(means[1], rel=0.01)


def test_unusable_files_are_named_and_skipped(tmp_path):
    record(tmp_path / "good.wav")
    record(tmp_path / "short.wav", voice(8000, seconds=0.01), 8000)
    record(tmp_path / "silent.wav", np.zeros(8000))
    record(tmp_path / "no_samples.wav", np.zeros(0))
    record(tmp_path / "nan.wav", np.full(8000, np.nan), subtype="FLOAT")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "dangling.wav").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(tmp_path)
    for name in ("text.wav", "phone.m4a", "._good.wav", "notes.txt"):
        (tmp_path / name).write_text("not audio")
    with pytest.warns(EvofsWarning) as caught:
        table = extract_features(tmp_path)
    assert table["file"].tolist() == ["good.wav"]
    assert table.attrs["sample_rate"] == 16_000
    reasons = {"short.wav": "too short", "silent.wav": "silent", "no_samples.wav": "empty"}
    reasons |= {"nan.wav": "not numbers", "empty.wav": "empty", "dangling.wav": "cannot be read"}
    reasons |= {"text.wav": "cannot be read", "phone.m4a": "convert"}
    assert table.attrs["skipped"].keys() == reasons.keys()
    for file, reason in reasons.items():
        assert any(
            repr(file) in str(warning.message) and reason in str(warning.message) for warning in caught
        )


def test_a_folder_with_nothing_usable_is_refused(tmp_path):
    with pytest.raises(InputError, match="no audio files"):
        extract_features(tmp_path)
    (tmp_path / "a.wav").touch()
    with pytest.raises(InputError, match="it is empty"), pytest.warns(EvofsWarning):
        extract_features(tmp_path)


def test_normalising_leaves_ratings_and_skips_a_lone_recording(tmp_path):
    for number in range(6):
        record(tmp_path / f"{number}.wav", voice(pitch=100 + 20 * number))
    metadata = pd.DataFrame({"id": range(6), "who": list("aaabbc"), "valence": np.arange(6) / 2})
    with pytest.warns(EvofsWarning, match="Skipped '5.wav'"):
        table = extract_features(tmp_path, metadata=metadata, normalize="who")
    assert table["valence"].tolist() == [0, 0.5, 1, 1.5, 2]
    assert table["pcm_zcr_sma_amean"][3:].abs().tolist() == pytest.approx([1, 1])
    with pytest.raises(InputError, match="needs the label 'speaker'"):
        extract_features(tmp_path, normalize=True)


def test_other_sets(tmp_path):
    record(tmp_path / "a.wav")
    assert extract_features(tmp_path, "egemapsv02").shape == (1, 89)
    with pytest.raises(InputError, match="configuration file"):
        extract_features(tmp_path, "emo_large")


def test_a_standalone_configuration_runs_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record(tmp_path / "a.wav", np.full(8000, 0.25))
    Path("größe.conf").write_text(STANDALONE, encoding="utf-8-sig", newline="\r\n")
    assert extract_features(".", config="größe.conf")["pcm_RMSenergy_max"][0] == pytest.approx(0.25, rel=1e-3)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["IS09", "eGeMAPSv02"])
def test_a_configuration_of_the_package_equals_its_set(tmp_path, name):
    record(tmp_path / "a.wav")
    config = opensmile.Smile(opensmile.FeatureSet[name]).config_path
    pd.testing.assert_frame_equal(extract_features(tmp_path, config=config), extract_features(tmp_path, name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "no cFunctionals"),
        ("\\{own.conf}", "includes itself"),
        ("\\{other.inc}", "Cannot read the configuration .*other.inc"),
        (STANDALONE.replace("rms=1", "loudest=1"), "cannot use .*loudest"),
        (
            STANDALONE.replace("functionalsE", "frameMode=fixed\nframeSize=0.1\nfunctionalsE"),
            "frameMode = full",
        ),
    ],
    ids=["not one", "circle", "missing include", "unknown field", "windows"],
)
def test_a_bad_configuration_is_explained(tmp_path, text, message):
    record(tmp_path / "a.wav")
    (tmp_path / "own.conf").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        extract_features(tmp_path, config=tmp_path / "own.conf")
