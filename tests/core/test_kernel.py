import os
import subprocess
import sys

import pytest

MODULE = """
from napari_micrograph.core.kernel import kernel

@kernel
def double(x):
    return 2 * x
"""
SCRIPT = "from installed import double; print(double(4), len(double.stats.cache_hits))"


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache folder by XDG's rule")
@pytest.mark.parametrize(("has_home", "hits"), [(True, "1"), (False, "0")])
def test_kernels_of_a_read_only_package_are_cached_where_they_can_be(tmp_path, has_home, hits):
    (tmp_path / "installed.py").write_text(MODULE)
    # A file in a folder's place stops even a user whom permissions do not.
    (tmp_path / "__pycache__").touch()
    if not has_home:
        (tmp_path / "cache").touch()
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-c", SCRIPT]
    runs = [subprocess.check_output(command, cwd=tmp_path, env=env, text=True) for _ in range(2)]
    assert [run.split() for run in runs] == [["8", "0"], ["8", hits]]
