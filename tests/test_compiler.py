"""Kernels on disk: when they are compiled again, and by how many processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
_STEP = """
from slipwatch.model.compiled import inlined
from slipwatch.model.amounts import AMOUNT

@inlined
def step(value):
    return value + AMOUNT
"""
_CALLER = """
from slipwatch.model.compiled import lean_kernel
from slipwatch.model.step import step

@lean_kernel
def twice(value):
    return step(step(0) + value)
"""
_USE = "from slipwatch.model.caller import twice; print(twice(1), twice.stats.cache_misses.total())"


@pytest.fixture
def start(tmp_path):
    """Starts a process that prints a kernel's result, and how often it compiled it."""
    for name in ("slipwatch/__init__.py", "slipwatch/compiler.py", "model/__init__.py", "model/compiled.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    for name, source in {"sealer": "", "amounts": "AMOUNT = 10", "step": _STEP, "caller": _CALLER}.items():
        (tmp_path / "model" / f"{name}.py").write_text(source)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels"), "PYTHONDONTWRITEBYTECODE": "1"}
    return lambda: subprocess.Popen([sys.executable, "-c", _USE], cwd=tmp_path, env=env, stdout=subprocess.PIPE)


def test_processes_that_start_together_compile_a_kernel_once(start):
    assert sorted(process.communicate()[0].split() for process in (start(), start())) == [[b"21", b"0"], [b"21", b"1"]]


def test_a_kernel_follows_a_change_in_a_module_that_its_callee_imports(start, tmp_path):
    assert start().communicate()[0].split() == [b"21", b"1"]
    (tmp_path / "model" / "amounts.py").write_text("AMOUNT = 20")
    assert start().communicate()[0].split() == [b"41", b"1"]
