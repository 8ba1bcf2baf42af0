"""The notebooks run, and their stored outputs are fit to read on a git host."""

import re
from pathlib import Path

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def execute(notebook, folder):
    # With no folders to look in, the only kernel is the running interpreter's.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    NotebookClient(notebook, km=manager, record_timing=False).execute(cwd=str(folder), cleanup_kc=True)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def check_outputs(notebook):
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert not [
        output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"
    ]
    kinds = {kind for output in outputs for kind in output.get("data", ())}
    assert "image/png" in kinds
    assert kinds <= {"image/png", "text/html", "text/plain"}


def test_the_notebooks_are_found():
    assert len(NOTEBOOKS) >= 4


@each_notebook
def test_runs(path, tmp_path, request, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    if any("EVOFS_DATA" in cell.source for cell in code_cells(notebook)):
        pytest.importorskip("opensmile")
        monkeypatch.setenv("EVOFS_DATA", str(request.getfixturevalue("data_dir").resolve()))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    execute(notebook, tmp_path)
    check_outputs(notebook)


@each_notebook
def test_is_stored_small_and_with_its_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    check_outputs(notebook)
    assert path.stat().st_size < 400_000
    assert not re.search(r"""[\s'"(]/(home|Users|tmp|opt|work)/""", path.read_text(encoding="utf-8"))
