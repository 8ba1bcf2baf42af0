"""The report: one HTML file that holds its data, its styles and its scripts, and so works offline."""

from pathlib import Path

from jinja2 import UndefinedError
from plotly.offline import get_plotlyjs

from evofs.errors import InputError
from evofs.io.run_folder import Run
from evofs.report.rendering import render
from evofs.report.run_page import run_content
from evofs.runtime.storage import atomic

_RESULTS = ("run.json", "comparison.json")


def write_report(folder: str | Path) -> Path:
    """Write ``report.html`` in a folder of results, and return its path.

    ``folder`` holds a ``run.json`` or a ``comparison.json``, or is that file. If it holds both, the newer is
    reported.
    """
    file = _results_in(Path(folder))
    try:
        page = _page(file)
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, UndefinedError) as error:
        raise InputError(f"{file} is damaged ({type(error).__name__}: {error}).") from error
    with atomic(path := file.with_name("report.html")) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")
    return path


def _page(file: Path) -> str:
    if file.name == "comparison.json":
        # A comparison's intervals need SciPy, which a run's report need not wait for.
        from evofs.io.comparison_folder import load_comparison
        from evofs.report.comparison_page import comparison_content

        return render("comparison.html", plotly=get_plotlyjs(), **comparison_content(*load_comparison(file)))
    return render("run.html", plotly=get_plotlyjs(), **run_content(Run.load(file), file.parent))


def _results_in(folder: Path) -> Path:
    if folder.name in _RESULTS and folder.is_file():
        return folder
    files = [file for name in _RESULTS if (file := folder / name).is_file()]
    if not files:
        raise InputError(
            f"{folder} holds no run.json or comparison.json. "
            "Name a folder made by `evofs select --out` or `evofs compare --out`."
        )
    return max(files, key=lambda file: file.stat().st_mtime_ns)
