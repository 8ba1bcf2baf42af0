"""The examples of the README, the manual and the docstrings run, and the links lead somewhere."""

import doctest
import inspect
import json
import os
import re
import shlex
from contextlib import nullcontext
from importlib import import_module
from itertools import product, takewhile
from pathlib import Path
from urllib.parse import unquote

import click
import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evofs
from evofs.cli.main import main
from evofs.io.writers import write_table

ROOT = Path(__file__).parents[1]
#: To run an earlier release's examples against this code, set EVOFS_MANUAL to its checkout and pass
#: -k "blocks_run or commands_run".
MANUAL = ROOT / os.environ.get("EVOFS_MANUAL", "")
PAGES = [MANUAL / "README.md", *sorted((MANUAL / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def read(path):
    if path.suffix == ".ipynb":
        cells = nbformat.read(path, as_version=4).cells
        return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return path.read_text(encoding="utf-8")


def blocks(page, language):
    """Each block, behind enough empty lines for a traceback to name its line in the page."""
    text = read(page)
    found = (match for match in FENCE.finditer(text) if match[1] == language)
    return ["\n" * text.count("\n", 0, match.start(2)) + match[2] for match in found]


def commands(page):
    """The arguments of each ``evofs`` command, up to any pipe or redirection."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    split = (shlex.split(line, comments=True) for line in lines if re.match(r"(\S*/)?evofs ", line))
    return [list(takewhile(lambda word: word not in ("|", ">", "&&"), words[1:])) for words in split]


def each(paths):
    return pytest.mark.parametrize("path", list(paths), ids=lambda path: os.path.relpath(path, ROOT))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@each(page for page in PAGES if blocks(page, "python"))
def test_python_blocks_run(path):
    namespace = {"__name__": "__main__"}
    for block in blocks(path, "python"):
        exec(compile(block, path, "exec"), namespace)


@each(file for file in sorted((ROOT / "evofs").rglob("*.py")) if ">>> " in read(file))
def test_docstring_examples_give_what_they_show(path):
    result = doctest.testmod(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)))
    assert result.attempted
    assert not result.failed


def parse(arguments):
    """The values of a command's options. An unknown option or a bad value raises."""
    command = main.get_command(click.Context(main), arguments[0])
    assert command is not None, arguments
    with command.make_context(arguments[0], arguments[1:]) as context:
        return context.params


def small_table(options):
    """Three features, and the columns that the options name."""
    rng, rows = np.random.default_rng(0), np.arange(40)
    named = [name for option in ("ignore", "keep", "feature") for name in options.get(option, ())]
    table = pd.DataFrame({name: rng.normal(2 * (rows % 2)) for name in ("a", "b", "c", *named)})
    if options.get("group"):
        table[options["group"]] = rows // 8
    return table.assign(**dict.fromkeys(options.get("target") or ["target"], rows % 2))


def make_recordings(folder):
    """Named as Emo-DB's are: five speakers, each with two sentences in anger and two in sadness."""
    pytest.importorskip("opensmile")
    from tests.speech.sounds import record, voice

    folder.mkdir(parents=True)
    for speaker, sentence, (emotion, pitch) in product(range(10, 15), (1, 2), [("W", 220), ("T", 110)]):
        signal = voice(pitch=pitch + 3 * speaker + sentence, seconds=0.3)
        record(folder / f"{speaker}a0{sentence}{emotion}a.wav", signal)


def make_inputs(options):
    """Write stand-ins for the files that a command reads, unless an earlier command has left them."""
    if "audio_dir" in options and not options["audio_dir"].exists():
        make_recordings(options["audio_dir"])
    if (data := options.get("data")) is None or data.exists():
        return
    data.parent.mkdir(parents=True, exist_ok=True)
    table = small_table(options)
    if options["labels"]:
        table.insert(0, "sample", [f"s{row}" for row in table.index])
        table[["sample", *options["target"]]].to_csv(options["labels"], index=False)
        table = table.drop(columns=list(options["target"]))
    if options["transpose"]:
        table.set_index("sample").T.to_csv(data, index_label="gene")
    elif data.suffix in (".parquet", ".xlsx"):
        write_table(table, data)
    else:
        table.to_csv(data, index=False)


def run(arguments):
    one_core = {name: {"jobs": 1} for name in ("select", "compare", "mic", "extract")}
    result = CliRunner().invoke(main, arguments, catch_exceptions=False, default_map=one_core)
    assert result.exit_code == 0, (arguments, result.output)
    return result.stdout


@each(page for page in PAGES if commands(page))
def test_commands_run(path, monkeypatch):
    # Reading --dask connects at once, and a page's address is not the test's to call.
    monkeypatch.setattr("evofs.runtime.cluster.connected", nullcontext)
    for arguments in commands(path):
        if not {"--help", "--version"} & set(arguments):
            options = parse(arguments)
            if {"--dask", "--config"} & set(arguments):
                continue
            assert not any(value.is_absolute() for value in options.values() if isinstance(value, Path))
            make_inputs(options)
        run(arguments)


@pytest.mark.parametrize(
    "command", ["select --method pearson", "compare --methods f-test --models logit", "mic"]
)
def test_the_json_keys_are_those_listed(command):
    name, *options = command.split()
    small_table({}).to_csv("table.csv", index=False)
    table = re.search(rf"Key of `evofs {name}`.*?\n(.*?)\n\n", read(ROOT / "docs/cli.md"), re.DOTALL)[1]
    listed = {key for row in table.splitlines() for key in re.findall(r"`(\w+)`", row.split("|")[1])}
    assert set(json.loads(run([name, "table.csv", "--json", *options]))) == listed


def test_the_api_page_has_every_name_and_the_real_signatures():
    page = ROOT / "docs/api.md"
    shown = {block.split("(")[0].strip(): " ".join(block.split()) for block in blocks(page, "text")}
    assert {*shown, *re.findall(r"^\| `(\w+)`", read(page), re.MULTILINE)} == set(evofs.__all__)
    for name, text in shown.items():
        parameters = inspect.signature(getattr(evofs, name)).parameters.values()
        bare = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
        assert text == name + str(bare).replace("'", '"')


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each([*PAGES, ROOT / "experiments/README.md", *sorted((ROOT / "notebooks").glob("*.ipynb"))])
def test_relative_links_resolve(path):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCE.sub("", read(path))):
        file, _, anchor = unquote(link).partition("#")
        target = path.parent / file if file else path
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken
