import gc

import numba
import pytest

from evofs.kernels import jit


def test_a_kernel_is_cached_anew_when_a_file_that_it_builds_on_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "__file__", str(tmp_path / "jit.py"))
    (tmp_path / "top.py").write_text("from evofs.kernels.middle import (\n    a,\n)\n")
    (tmp_path / "middle.py").write_text("from evofs.kernels.bottom import b\n")
    checksums = []
    for bottom, unrelated in [("b = 1", "c = 1"), ("b = 1", "c = 2"), ("b = 2", "c = 2")]:
        (tmp_path / "bottom.py").write_text(bottom)
        (tmp_path / "unrelated.py").write_text(unrelated)
        jit._checksum.cache_clear()
        checksums.append(jit._checksum(tmp_path / "top.py"))
    assert checksums[0] == checksums[1] != checksums[2]


@pytest.mark.parametrize("enabled", [True, False])
def test_compiling_leaves_the_collector_as_it_was_even_when_it_fails(enabled):
    def faulty(x):
        return x.missing

    faulty.__module__ = jit.__name__
    try:
        if not enabled:
            gc.disable()
        with pytest.raises(numba.TypingError):
            numba.njit(faulty)(1)
        assert gc.isenabled() == enabled
    finally:
        gc.enable()
