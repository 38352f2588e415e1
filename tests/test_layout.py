"""Imports point one way: apps -> gnuradio.rffi -> rffi, and lib -> lib/phy."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import rffi

ROOT = Path(__file__).resolve().parents[1]


def sources(*patterns):
    found = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    assert found
    return found


def imports(path):
    """Every dotted name that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def offences(paths, forbidden):
    return [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in paths
        for name in imports(path)
        if re.match(rf"({forbidden})\b", name)
    ]


def test_rffi_imports_no_gnu_radio():
    assert offences(sources("python/rffi/**/*.py"), "gnuradio|pmt") == []


def test_no_library_code_imports_a_command():
    paths = set(sources("python/**/*.py")) - set(sources("python/**/cli/**/*.py"))
    assert offences(paths, r"(gnuradio\.)?rffi\.cli|apps") == []


def test_blocks_import_nothing_of_the_commands():
    blocks = sources("python/gnuradio/rffi/*.py")
    assert offences(blocks, r"gnuradio\.rffi\.(capture|inputs)") == []


def test_only_the_commands_use_the_simulator():
    users = sources("python/rffi/cli/**/*.py", "python/rffi/simulate/*.py")
    assert offences(set(sources("python/**/*.py")) - set(users), r"rffi\.simulate") == []


def test_no_modules_import_each_other_in_a_circle():
    modules = {
        ".".join(path.relative_to(ROOT / "python").with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in sources("python/**/*.py")
    }
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imports(path)}
        for module, path in modules.items()
    }
    order = list(graphlib.TopologicalSorter(graph).static_order())  # A circle raises, and is named.
    assert order.index("rffi.dataset.dataset") < order.index("rffi.dataset.loading")


def test_the_physical_layer_and_the_kernels_know_no_scheduler():
    paths = sources("lib/phy/**/*.h", "lib/phy/**/*.cc", "python/rffi/kernels/*.cc")
    headers = {h for p in paths for h in re.findall(r'#include [<"](.+)[>"]', p.read_text())}
    of_gnu_radio = {header for header in headers if header.startswith(("gnuradio", "pmt", ".."))}
    assert of_gnu_radio <= {"gnuradio/rffi/frame.h", "gnuradio/rffi/measurements.h"}


@pytest.mark.parametrize("app", sources("apps/*.py"), ids=lambda path: path.name)
def test_help_loads_no_heavy_library(app):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", app, "--help"], capture_output=True, text=True
    )
    assert run.returncode == 0 and "usage:" in run.stdout
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert not loaded & {"gnuradio.gr", "matplotlib", "pandas", "scipy", "sklearn"}


@pytest.mark.parametrize("app", sources("apps/*.py"), ids=lambda path: path.name)
def test_every_command_tells_its_version(app):
    printed = subprocess.check_output([sys.executable, app, "--version"], text=True)
    assert printed == f"{app.stem} {rffi.__version__}\n"
