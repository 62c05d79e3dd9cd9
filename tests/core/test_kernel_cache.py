"""The compiled-code cache, on a copy of the package that has two tiny kernels added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rlike

CALLER = """
from rlike._kernels.callee import constant
from rlike._kernels.jit import kernel

@kernel
def answer():
    return constant()
"""
CALLEE = """
from rlike._kernels.jit import inner

@inner
def constant():
    return {}
"""
ASK = "from rlike._kernels.caller import answer; print(answer(), len(answer.stats.cache_hits))"


@pytest.fixture
def kernels(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    folder = shutil.copytree(Path(rlike.__file__).parent, tmp_path / "rlike", ignore=ignore)
    (folder / "_kernels/caller.py").write_text(CALLER)
    (folder / "_kernels/callee.py").write_text(CALLEE.format(1))
    return folder / "_kernels"


def run(kernels, code=ASK, stderr=subprocess.PIPE, **extra):
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    command = [sys.executable, "-B", "-c", code]
    options = {"stdout": subprocess.PIPE, "stderr": stderr, "text": True, "check": True}
    return subprocess.run(command, cwd=kernels.parents[1], env=environment | extra, **options)


def test_an_upgraded_callee_is_not_served_from_the_old_cache(kernels):
    first = run(kernels)
    assert (first.stdout, first.stderr) == ("1 0\n", "")
    assert run(kernels).stdout == "1 1\n"
    (kernels / "callee.py").write_text(CALLEE.format(2))
    assert run(kernels).stdout == "2 0\n"


@pytest.mark.skipif(sys.platform != "linux", reason="The user's cache folder differs by platform.")
def test_a_read_only_install_caches_at_home_or_not_at_all(kernels, tmp_path):
    # A file in the folder's place stops even root, whom permissions do not.
    blocked = kernels / "__pycache__"
    blocked.touch()
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert [run(kernels, **home).stdout for _ in range(2)] == ["1 0\n", "1 1\n"]
    assert run(kernels, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)).stdout == "1 0\n"


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="Needs a terminal.")
def test_a_terminal_is_told_once_that_a_first_call_compiles(kernels):
    screen, terminal = os.openpty()
    run(kernels, stderr=terminal)
    run(kernels, stderr=terminal)
    lines = os.read(screen, 4096).decode().splitlines()
    os.close(screen)
    os.close(terminal)
    assert len(lines) == 1
    assert "compiling" in lines[0]
