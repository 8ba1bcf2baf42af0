import numpy as np
import pandas as pd
import pytest

from evofs.data.patterns import find_names
from evofs.errors import InputError
from evofs.io.identifiers import find_identifiers
from evofs.io.roles import assign_roles, planned_dataset
from evofs.stats.giveaways import giveaways

N = 40
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"a": RANDOM.normal(size=N), "b": RANDOM.normal(size=N), "class": ["u"] * 20 + ["v"] * 20}
)


@pytest.mark.parametrize(
    ("name", "values", "is_identifier"),
    [
        ("Unnamed: 0", RANDOM.choice(1000, N, replace=False), True),
        ("n", np.arange(N) + 1, True),
        ("n", RANDOM.permutation(N), True),
        ("n", np.delete(np.arange(N + 3), [1, 7, 9]), True),
        ("PatientID", RANDOM.choice(10**6, N, replace=False), True),
        ("take", [f"{i // 2}.wav" for i in range(N)], True),
        ("person", [f"p{max(i, 1)}" for i in range(N)], True),
        ("name", ["unknown"] * N, True),
        ("frameTime", np.arange(N) / 100, True),
        ("recorded", pd.date_range("2024-01-01", periods=N), True),
        ("year", np.arange(N) + 1980, False),
        ("price", np.sort(RANDOM.choice(10**6, N, replace=False)), False),
        ("lipid", RANDOM.choice(10**6, N, replace=False), False),
        ("weight", np.arange(N) + 0.5, False),
        ("hero_id", np.arange(N) % 5, False),
        ("file", np.arange(N) % 5 == 0, False),
        ("colour", ["red", "blue"] * 20, False),
    ],
)
def test_identifiers_are_told_from_features(name, values, is_identifier):
    table = pd.concat([pd.Series(values, name=name), TABLE], axis=1)
    assert list(find_identifiers(table)) == [name] * is_identifier
    assert (name in assign_roles(table).X) != is_identifier
    assert name in assign_roles(table, features=[name]).X


@pytest.mark.parametrize(
    ("columns", "target"),
    [(["Class", "b", "c"], "Class"), (["x", "y", "kind"], "kind"), (["a", "b", "id"], "b")],
)
def test_a_guessed_target_is_announced(columns, target):
    roles = assign_roles(TABLE.set_axis(columns, axis=1))
    assert roles.targets == [target]
    assert f"so {target!r} is taken" in roles.notes[0]


@pytest.mark.parametrize(
    ("target", "copy"),
    [
        (TABLE["class"], TABLE["class"].str.upper()),
        (TABLE["class"], (TABLE["class"] == "u") * 3.0),
        (TABLE["class"], TABLE["class"].str.upper().where(np.arange(N) % 5 > 0)),
        (TABLE["a"] * 2 + TABLE["b"], (TABLE["a"] * 2 + TABLE["b"]).where(np.arange(N) % 5 > 0)),
        (pd.Series(np.sqrt(np.arange(N))), 32 - 1.8 * np.sqrt(np.arange(N))),
    ],
)
def test_a_copy_of_the_target_is_named(target, copy):
    table = TABLE.assign(**{"class": target, "leak": copy, "flat": 1, "rare": np.arange(N) == 3})
    assert giveaways(planned_dataset(assign_roles(table), "auto", [], 5, shuffle=False)[0]) == ["leak"]


def test_a_copy_of_one_of_several_targets_is_named():
    roles = assign_roles(TABLE.assign(leak=2 * TABLE["a"]), ["a", "b"])
    assert giveaways(planned_dataset(roles, "auto", [], 5, shuffle=False)[0]) == ["leak"]


def test_nobody_is_told_to_ignore_the_column_that_keeps_subjects_apart():
    table = TABLE.assign(customer_id=np.repeat(list("pqrstuvw"), 5))
    data, roles = planned_dataset(assign_roles(table), "auto", [], 5, shuffle=False)
    assert list(roles.excluded) == ["customer_id"]
    assert data.groups is not None
    assert not giveaways(data)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        (" AGE", ["age"]),
        ("Mass", ["Mass"]),
        (["m*", "age"], ["age", "mass", "mfcc[1]"]),
        ("mfcc[1]", ["mfcc[1]"]),
    ],
)
def test_columns_are_found_by_name_or_pattern(wanted, found):
    names = ["age", "mass", "Mass", "mfcc[1]"]
    assert find_names(wanted, names) == found
    assert find_names("MASS", names, strict=False) == []
    with pytest.raises(InputError, match="no column 'MASS'"):
        find_names("MASS", names)


def test_labels_that_differ_in_case_are_questioned():
    table = TABLE.assign(**{"class": ["Tree", "tree", "car", "car"] * 10})
    with pytest.raises(InputError, match=r"both 'Tree' and 'tree'.*--text"):
        assign_roles(table)
    assert assign_roles(table, verbatim=["class"]).y.nunique() == 3


def test_rows_without_a_label_go_with_their_groups():
    table = TABLE.assign(who=np.arange(N) // 4, **{"class": TABLE["class"].where(np.arange(N) >= 4)})
    roles = assign_roles(table, ["class"], "WHO")
    assert roles.X["a"].tolist() == TABLE["a"][4:].tolist()
    assert roles.groups.min() == 1
    assert "Left out 4 of 40 rows, which have no label." in roles.notes
