import pandas as pd
import pytest

from evofs import InputError
from evofs.speech.metadata import label_files


def rows(*arguments, **options):
    return label_files(*arguments, **options).drop(columns="file").fillna("-").to_numpy().tolist()


def test_emodb_names_are_recognised():
    assert rows(["03a01Fa.wav", "x/16b10Wb.wav", "test.wav"]) == [["03", "joy"], ["16", "anger"], ["-", "-"]]
    assert list(label_files(["a.wav", "b.wav", "03a01Fa.wav"])) == ["file"]


@pytest.mark.parametrize(
    "pattern",
    ["{speaker}_*_{emotion}", "{speaker}_*_{emotion}.wav", r"(?P<speaker>\d+)_\w+_(?P<emotion>[a-z]+)"],
)
def test_patterns(pattern):
    assert rows(["s/07_take1_sad.wav", "odd.wav"], pattern=pattern) == [["07", "sad"], ["-", "-"]]


def test_folders():
    files = ["ann/day1/sad/1.wav", "bo/day2/joy/1.wav", "2.wav"]
    assert rows(files, folders="speaker/*/emotion") == [["ann", "sad"], ["bo", "joy"], ["-", "-"]]


@pytest.mark.parametrize(
    "names",
    [
        ["b/002.wav", "a/001.wav"],
        ["002.wav", " 001.wav "],
        ["002", "001"],
        [2, 1],
        ["C:\\corpus\\b\\002.wav", "./a/001.wav"],
    ],
)
def test_metadata_names_files_in_any_usual_way(names):
    metadata = pd.DataFrame({"emotion": ["joy", "sad"], "clip": names})
    assert rows(["a/001.wav", "b/002.wav", "b/003.wav"], metadata) == [["sad"], ["joy"], ["-"]]


def test_metadata_tells_namesakes_apart_by_path():
    metadata = pd.DataFrame({"file": ["b/x.wav", "x.wav", "a/x.wav"], "emotion": ["b", "top", "a"]})
    assert rows(["a/x.wav", "b/x.wav", "x.wav"], metadata) == [["a"], ["b"], ["top"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "emodb"}, "fits no file name"),
        ({"pattern": "*.wav"}, "names no label"),
        ({"pattern": "(?P<a>"}, "cannot be used"),
        ({"folders": "speaker/emotion"}, "at most 1 deep"),
        ({"folders": "emotion", "pattern": "{emotion}"}, "twice"),
        ({"metadata": pd.DataFrame({"file": ["z.wav"]})}, "No column"),
        ({"metadata": pd.DataFrame({"file": ["x.wav"]}), "file_column": "name"}, "no metadata column"),
        ({"metadata": pd.DataFrame({"file": ["x.wav"], "y": [1]})}, "could be 'a/x.wav' or 'b/x.wav'"),
        ({"metadata": pd.DataFrame({"file": ["a/x.wav"] * 2, "y": [1, 2]})}, "2 different rows"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(InputError, match=message):
        label_files(["a/x.wav", "b/x.wav"], **options)
