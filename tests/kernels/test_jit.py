"""The cache on disk, tried with a tiny kernel in a copy of the package that holds nothing else."""

import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from evofs.kernels import jit

FILES = {
    "bottom": "AMOUNT = 1",
    "middle": """
from evofs.kernels.bottom import AMOUNT
from evofs.kernels.jit import step
@step
def amount():
    return AMOUNT
""",
    "top": """
from evofs.kernels.jit import kernel
from evofs.kernels.middle import amount
@kernel
def increment(values):
    values[0] += amount()
""",
    "unrelated": "",
}
PROGRAM = """
import logging, numpy
from evofs.kernels.top import increment
logging.basicConfig(level="INFO")
increment(values := numpy.zeros(1, int))
print(values[0])
"""


@pytest.fixture
def kernels(tmp_path):
    folder = tmp_path / "evofs" / "kernels"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    shutil.copy(jit.__file__, folder)
    for name, source in FILES.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run(kernels, prelude="", **variables):
    """What the kernel gives in a new process, and whether it had to be compiled."""
    root = kernels.parents[1]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"XDG_CACHE_HOME": str(root / "home"), **variables}
    command = [sys.executable, "-B", "-c", prelude + PROGRAM]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr.count("Compiling the kernels")


def test_a_kernel_is_compiled_again_only_when_its_code_would_differ(kernels):
    assert run(kernels) == (1, True)
    (kernels / "unrelated.py").write_text("AMOUNT = 3")
    assert run(kernels) == (1, False)
    (kernels / "bottom.py").write_text("AMOUNT = 2")
    assert run(kernels) == (2, True)
    assert run(kernels, NUMBA_BOUNDSCHECK="1") == (2, True)


def test_a_damaged_cache_is_written_afresh(kernels):
    cache = {"NUMBA_CACHE_DIR": str(kernels.parent / "cache")}
    run(kernels, **cache)
    for pattern, share in [("*.nbi", 0), ("*.nbi", 0.5), ("*.nbc", 0), ("*.nbc", 0.5)]:
        (file,) = (kernels.parent / "cache").rglob(pattern)
        os.truncate(file, int(share * file.stat().st_size))
        assert run(kernels, **cache) == (1, True)
    assert run(kernels, **cache) == (1, False)


def test_an_unwritable_install_uses_the_users_cache_or_none(kernels):
    # A file in the way of a folder stops even a user whom permissions do not.
    (kernels / "__pycache__").touch()
    assert run(kernels, XDG_CACHE_HOME=str(kernels / "__pycache__")) == (1, True)
    assert [run(kernels), run(kernels)] == [(1, True), (1, False)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_kernel_runs_once_when_its_cache_cannot_be_saved(kernels):
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    assert run(kernels, full_disk) == (1, True)
    assert not list(kernels.rglob("*.nbc"))


def test_a_kernel_can_call_another_and_leaves_numbas_settings_alone():
    before = numba.config.CACHE_DIR
    assert quadruple(3) == 12
    assert before == numba.config.CACHE_DIR


def test_a_kernels_own_errors_pass_through():
    with pytest.raises(numba.TypingError):
        double(None)
    assert double(np.int64(2)) == 4


@jit.kernel
def double(x):
    return 2 * x


@jit.kernel
def quadruple(x):
    return double(double(x))
