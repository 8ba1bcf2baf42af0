import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from evofs import read_table
from evofs.data import limits
from evofs.data.dataset import Dataset
from evofs.errors import EvofsWarning, InputError
from evofs.io import matrices
from evofs.io.roles import assign_roles
from tests.io.test_tables import CLEAN

pytestmark = pytest.mark.filterwarnings("ignore::evofs.errors.EvofsWarning")

ARFF = """% A comment
@RELATION 'two words'
@attribute 'file name' string
@attribute\twhen date "yyyy-MM-dd HH:mm"
@attribute size REAL
@attribute kind{'a, b',c}
@attribute emotion unknown
@data
'x, y.wav','2024-01-31 10:00',1.5,'a, b',anger
% Another
z.wav,?,?,c,'joy'
"""


def written(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize("name", ["table.arff", "table.csv"])
def test_arff_is_read_by_its_content(tmp_path, name):
    table = read_table(written(tmp_path / name, ARFF))
    assert table.iloc[0].to_dict() == {
        "file name": "x, y.wav",
        "when": pd.Timestamp(2024, 1, 31, 10),
        "size": 1.5,
        "kind": "a, b",
        "emotion": "anger",
    }
    assert table.iloc[1].isna().tolist() == [False, True, True, False, False]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("?,c", "12..5,c", "line 11, column 'size'"),
        (",c,", ",", "Line 11 does not fit"),
        ("@data", "", "Line 9"),
    ],
)
def test_a_fault_in_arff_names_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_table(written(tmp_path / "t.arff", ARFF.replace(old, new)))


@pytest.mark.parametrize("number", [2**53 + 1, -(2**53) - 1])
def test_arff_keeps_every_digit_of_a_long_whole_number(tmp_path, number):
    text = f"@relation r\n@attribute a integer\n@attribute b real\n@data\n{number},1\n2,3\n"
    assert read_table(written(tmp_path / "t.arff", text))["a"].tolist() == [number, 2]


def test_a_sparse_row_leaves_out_zeros_and_first_labels(tmp_path):
    text = "@relation r\n@attribute a numeric\n@attribute b {no,yes}\n@data\n{0 2.5}\n{1 yes}\n{}\n"
    table = read_table(written(tmp_path / "t.arff", text))
    assert table.to_dict("list") == {"a": [2.5, 0, 0], "b": ["no", "yes", "no"]}
    with pytest.raises(InputError, match=r"Line 8 .* indices are below 2"):
        read_table(written(tmp_path / "t.arff", text + "{1000000000000 1}\n"))


@pytest.mark.parametrize("index", [10**12, 10**8])
def test_a_huge_index_is_refused_with_the_limit(tmp_path, index):
    with pytest.raises(InputError, match=f"limit .*{limits.MAX_COLUMNS:,}"):
        read_table(written(tmp_path / "rows", f"1 1:0.5\n-1 {index}:1\n"))


def test_a_far_index_makes_no_columns_of_those_before_it(tmp_path):
    with pytest.warns(EvofsWarning, match="1,899,998 indices that no row uses"):
        table = read_table(written(tmp_path / "rows", "1 1:0.5\n-1 1900000:2\n"))
    assert table.to_dict("list") == {"target": [1, -1], "column_1": [0.5, 0], "column_1900000": [0, 2]}


def test_a_large_sparse_file_stays_sparse_up_to_the_search(tmp_path, monkeypatch):
    monkeypatch.setattr(matrices, "DENSE_CELLS", 100)
    matrix = sparse.random_array((60, 40), density=0.1, format="csr", rng=0)
    dump_svmlight_file(matrix, np.arange(60) % 2, str(tmp_path / "rows"), zero_based=False)
    roles = assign_roles(read_table(tmp_path / "rows"))
    data = Dataset.build(roles.X.assign(colour=["red", "green", "blue"] * 20), roles.y)
    assert sparse.issparse(data.values)
    assert data.names[0] == "column_1"
    np.testing.assert_allclose(data.values.toarray()[:, :40], matrix.toarray())
    assert data.values[:, 40:].sum(axis=0).tolist() == [20, 20, 20]


def test_a_sheet_with_a_title_a_margin_and_numbers_typed_as_text(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="notes", header=False, index=False)
        CLEAN.astype(object).replace(8.5, "8,5").to_excel(book, startrow=2, startcol=1, index=False)
        book.sheets["Sheet1"]["A1"] = "Trees and cars"
    assert_frame_equal(read_table(tmp_path / "t.xlsx"), CLEAN)


def test_a_fraction_in_a_sheet_keeps_its_spelling_as_a_name_or_label(tmp_path):
    table = pd.DataFrame({400.5: [1.234, 0.5, 3.0], 401: [7, 2, 5], "label": [0.5, 1.5, 0.5]})
    table.to_excel(tmp_path / "t.xlsx", index=False)
    found = read_table(tmp_path / "t.xlsx", text=["label"]).to_dict("list")
    assert found == {"400.5": [1.234, 0.5, 3], "401": [7, 2, 5], "label": ["0.5", "1.5", "0.5"]}


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        CLEAN.to_excel(book, index=False)
        book.sheets["Sheet1"].merge_cells("D2:D4")
    assert read_table(tmp_path / "t.xlsx")["class"][:4].tolist() == ["tree", "tree", "tree", "car"]


def test_error_cells_are_missing_and_announced(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        CLEAN.to_excel(book, index=False)
        book.sheets["Sheet1"]["A2"], book.sheets["Sheet1"]["C5"] = "#DIV/0!", "#N/A"
    with pytest.warns(EvofsWarning, match="2 error cell.*#DIV/0! in row 2, column 1"):
        table = read_table(tmp_path / "t.xlsx")
    assert table.isna().sum().tolist() == [2, 0, 1, 0]


@pytest.mark.filterwarnings("error")
def test_codes_that_the_file_declares_as_text_need_no_note(tmp_path):
    pd.DataFrame({"speaker": ["03", "10"], "x": [1.5, 2]}).to_parquet(tmp_path / "t.parquet")
    written(tmp_path / "t.arff", "@relation r\n@attribute speaker string\n@data\n03\n10\n")
    for name in ("t.parquet", "t.arff"):
        assert read_table(tmp_path / name)["speaker"].tolist() == ["03", "10"]
    with pytest.warns(EvofsWarning, match="leading zeros"):
        read_table(written(tmp_path / "t.csv", "speaker,x\n03,1.5\n10,2\n"))


def test_one_of_several_sheets_must_be_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="train", index=False)
        CLEAN[:3].to_excel(book, sheet_name="test", index=False)
    with pytest.raises(InputError, match=r"'train', 'test'.*--sheet"):
        read_table(tmp_path / "t.xlsx")
    assert [len(read_table(tmp_path / "t.xlsx", sheet=sheet)) for sheet in ("Test", 1)] == [3, 8]


def test_parquet_keeps_a_named_index_and_gets_tidy_labels(tmp_path):
    CLEAN.replace({"class": {"car": "car "}}).set_index("pitch").to_parquet(tmp_path / "t.parquet")
    assert_frame_equal(read_table(tmp_path / "t.parquet"), CLEAN)


def test_matlab_finds_the_samples_by_the_labels(tmp_path):
    X = np.arange(12.0).reshape(4, 3)
    savemat(
        tmp_path / "t.mat", {"set": {"X": X.T, "y": [1, 2, 1, 2]}, "names": np.array(list("abc"), object)}
    )
    table = read_table(tmp_path / "t.mat")
    assert table.columns.tolist() == ["a", "b", "c", "set.y"]
    np.testing.assert_array_equal(table[["a", "b", "c"]], X)
    savemat(tmp_path / "t.mat", {"train": X, "test": X[:2]})
    with pytest.raises(InputError, match=r"several matrices.*--sheet"):
        read_table(tmp_path / "t.mat")
    assert read_table(tmp_path / "t.mat", sheet="test").shape == (2, 3)


@pytest.mark.parametrize("corner", ["gene\t", "\t", ""])
def test_samples_as_columns_get_their_labels_by_id(tmp_path, corner):
    data = written(tmp_path / "x.txt", f"{corner}A\tB\tC\ng1\t1.5\t2\t3\ng2\t4\t5\t6.5\n")
    labels = written(tmp_path / "y.txt", "# id: who\nid\ttype\nC\till\nZ\till\nA\twell\n")
    table = read_table(data, transpose=True, labels=labels).fillna("none")
    assert table.to_numpy().tolist() == [["A", 1.5, 4, "well"], ["B", 2, 5, "none"], ["C", 3, 6.5, "ill"]]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("id,y\n7,a\n7,b\n", "'7' twice"),
        ("id,y\n5,a\n6,b\n", "No id"),
        ("y\na\nb\nc\n", "3 labels and no ids"),
    ],
)
def test_labels_that_do_not_fit(tmp_path, labels, message):
    data = written(tmp_path / "x.csv", "id,x\n007,1.5\n008,2.5\n")
    with pytest.raises(InputError, match=message):
        read_table(data, labels=written(tmp_path / "y.csv", labels))


REAL = {
    "weka_ionosphere.arff": (351, 35),
    "weka_labor.arff": (57, 17),
    "weka_credit-g.arff": (1000, 21),
    "weka_breast-cancer.arff": (286, 10),
    "weka_cpu.with.vendor.arff": (209, 8),
    "weka_weather.numeric.arff": (14, 5),
    "weka_airline.arff": (144, 2),
    "statlib_tecator.arff": (240, 125),
    "mulan_medical-train_sparse.arff": (333, 1494),
    "opensmile_is09_emodb35.arff": (35, 386),
    "opensmile_is09_emodb35.csv": (35, 386),
    "opensmile_wild_emobase.arff": (6, 989),
    "opensmile_wild_emobase_live.arff": (1, 991),
    "skfeature_lung_small.mat": (73, 326),
    "matlab_Parkinson.mat": (195, 23),
    "libsvm_heart_scale": (270, 14),
    "biobase_exprsData.txt": (500, 27),
    "biobase_pData.txt": (26, 4),
    "uci_sonar.all-data.csv": (208, 61),
    "uci_urban_land_cover_training.csv": (168, 148),
    "r_islr_Heart.csv": (303, 15),
}


@pytest.mark.parametrize("name", REAL)
def test_real_files_have_their_shapes(data_dir, name):
    assert read_table(data_dir / "files" / name).shape == REAL[name]


def test_opensmile_csv_and_arff_agree(data_dir):
    text, arff = (read_table(data_dir / "files" / f"opensmile_is09_emodb35.{end}") for end in ("csv", "arff"))
    assert_frame_equal(text.drop(columns="frameTime"), arff.drop(columns="class"), check_dtype=False)


def test_matlab_v73_says_how_to_save_again(data_dir):
    with pytest.raises(InputError, match="-v7"):
        read_table(data_dir / "files" / "matlab_v73_struct.mat")
