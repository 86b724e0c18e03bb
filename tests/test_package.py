"""The layers of the source, and the package as users install it."""

import ast
import doctest
import os
import shutil
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

from tests.jobs import posts_saying

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("slipwatch", "model", "transforms", "pipelines")
#: Each package may import those before it.
LAYERS = (
    *("builtin", "compiler", "model", "files", "formats", "gazetteer", "workspace", "sources", "alerts", "dashboard"),
    *("transforms", "pipelines", "live", "evaluation", "cli", "__main__"),
)
WITHOUT_BEAM = LAYERS[: LAYERS.index("transforms")]
OUTSIDE_WORLD = {"io", "os", "pathlib", "pickle", "requests", "shutil", "socket", "subprocess", "urllib"}
MODULES = {
    ".".join(("slipwatch", *path.parts)).replace("slipwatch.slipwatch", "slipwatch").removesuffix(".__init__"): file
    for folder in FOLDERS
    for file in sorted((ROOT / folder).rglob("*.py"))
    for path in [file.relative_to(ROOT).with_suffix("")]
}


@cache
def imports_of(module):
    """Wherever they stand: inside functions and under TYPE_CHECKING too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf8"))):
        if isinstance(node, ast.Import):
            found |= {one.name for one in node.names}
        elif isinstance(node, ast.ImportFrom):
            named = (f"{node.module}.{one.name}" for one in node.names)
            found |= {name if name in MODULES else node.module for name in named}
    return found


def layer_of(module):
    return module.split(".")[1] if module.startswith("slipwatch.") else module.split(".")[0]


def test_every_module_has_a_layer():
    assert {layer_of(module) for module in MODULES} == {*LAYERS, "slipwatch"}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    barred = {*LAYERS[LAYERS.index(layer) + 1 :], "tests", "benchmarks"}
    barred |= {"apache_beam"} if layer in WITHOUT_BEAM else set()
    barred |= OUTSIDE_WORLD if layer == "model" else set()
    modules = [module for module in MODULES if layer_of(module) == layer]
    assert [(module, name) for module in modules for name in imports_of(module) if layer_of(name) in barred] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: imports_of(module) & MODULES.keys() for module in MODULES}
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


@pytest.mark.parametrize("module", [name for name, file in MODULES.items() if ">>> " in file.read_text("utf8")])
def test_the_examples_in_docstrings_hold(module):
    failed, tried = doctest.testmod(import_module(module), optionflags=doctest.ELLIPSIS)
    assert tried
    assert not failed


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.deployment
def test_it_runs_outside_the_checkout_from_a_wheel_and_from_a_git_url(jobs, tmp_path):
    source = tmp_path / "source"
    for package in FOLDERS:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    for step in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m source"):
        run("git", *step.split(), cwd=source)
    pip, offline = (sys.executable, "-m", "pip"), ("--no-deps", "--no-index", "--no-build-isolation")
    run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, source)
    run(*pip, "install", *offline, "--target", tmp_path / "wheel", *tmp_path.glob("*.whl"))
    run(*pip, "install", *offline, "--target", tmp_path / "git", f"git+{source.as_uri()}")

    def contents(folder):
        files = (file for file in folder.rglob("*") if file.is_file() and file.suffix != ".pyc")
        return {file.relative_to(folder): file.read_bytes() for file in files}

    wanted = contents(source / "slipwatch")
    wanted |= {folder / path: data for folder in FOLDERS[1:] for path, data in contents(source / folder).items()}
    assert contents(tmp_path / "wheel" / "slipwatch") == contents(tmp_path / "git" / "slipwatch") == wanted
    assert {path.name.partition("-")[0] for path in (tmp_path / "wheel").iterdir()} == {"bin", "slipwatch"}
    # Beam's workers import from the working directory first.
    for name in ("model", "workspace", "transforms", "pipelines", "dashboard"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a file of the user was run')")
    installed = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "wheel")}}
    assert str(tmp_path) in run(sys.executable, "-c", "import slipwatch.model as m; print(m.__file__)", **installed)
    posts = jobs.file(posts_saying(["Landslide buries homes in Pokhara, Nepal"]))
    assert "detect" in run(tmp_path / "wheel" / "bin" / "slipwatch", "--help", **installed)
    run(sys.executable, "-m", "slipwatch", "detect", posts, "--workspace", "w", **installed)
    assert [event["country"] for event in jobs.rows("events", "w")] == ["NP"]
