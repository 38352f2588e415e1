import os
import subprocess
import sys
from pathlib import Path

import pytest

from rffi.cli.companion import add_blocks_path
from rffi.errors import RffiError

PINS_TOOL = Path(__file__).resolve().parents[2] / "tools" / "gnuradio_pins.py"


def site_folder(folder, numpy, gnuradio=False):
    (folder / f"numpy-{numpy}.dist-info").mkdir(parents=True)
    (folder / f"numpy-{numpy}.dist-info" / "METADATA").write_text(f"Version: {numpy}\n")
    if gnuradio:
        (folder / "gnuradio").mkdir()
        (folder / "gnuradio" / "__init__.py").write_text("raise ImportError")
    return str(folder)


@pytest.mark.parametrize(
    ("venv_numpy", "system_numpy", "gnuradio", "status", "pins"),
    [
        ("2.3.0", "1.24.2", True, 0, ["numpy<2", "pyarrow<26"]),
        ("1.26.4", "2.2.4", True, 0, []),
        ("2.3.0", "1.24.2", False, 3, []),
    ],
)
def test_pins_follow_the_numpy_beside_gnu_radio(
    venv_numpy, system_numpy, gnuradio, status, pins, tmp_path
):
    folders = (
        site_folder(tmp_path / "a", venv_numpy),
        site_folder(tmp_path / "b", system_numpy, gnuradio),
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
    run = subprocess.run([sys.executable, "-S", PINS_TOOL], env=environment, capture_output=True)
    assert (run.returncode, run.stdout.decode().split()) == (status, pins)


@pytest.fixture
def compatibility():
    from gnuradio.rffi import compatibility

    return compatibility


def test_numpy_2_under_a_gnu_radio_for_numpy_1_is_named(compatibility, monkeypatch):
    monkeypatch.setattr(compatibility.build_info, "PINS", "numpy<2 pyarrow<26")
    monkeypatch.setattr("numpy.__version__", "2.3.0")
    with pytest.raises(ImportError, match=r"NumPy 2\.3\.0.*install 'numpy<2' 'pyarrow<26'"):
        compatibility.load_bindings()


def test_another_gnu_radio_is_named(compatibility, monkeypatch):
    monkeypatch.setattr(compatibility.build_info, "GNURADIO_VERSION", "3.10.99.0")
    with pytest.raises(ImportError, match=r"for GNU Radio 3\.10\.99\.0, and this is GNU Radio 3"):
        compatibility.load_bindings()


def test_another_pybind11_is_named(compatibility, monkeypatch):
    def refuse(name):
        raise ImportError(
            'generic_type: type "sync_short" referenced unknown base type "gr::block"'
        )

    monkeypatch.setattr(compatibility, "import_module", refuse)
    with pytest.raises(ImportError, match=r"built with pybind11 \d"):
        compatibility.load_bindings()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "# mine\n[grc]\nlocal_blocks_path=/mine # why\n[log]\nLevel = 50%",
            "# mine\n[grc]\n# why\nlocal_blocks_path = /mine:/ours\n[log]\nLevel = 50%\n",
        ),
        (
            "[grc]\n#local_blocks_path = /old\n",
            "[grc]\nlocal_blocks_path = /ours\n#local_blocks_path = /old\n",
        ),
        ("[log] # loud\n", "[log] # loud\n[grc]\nlocal_blocks_path = /ours\n"),
        ("", "[grc]\nlocal_blocks_path = /ours\n"),
    ],
)
def test_blocks_are_added_to_companions_settings_once_and_the_rest_is_kept(tmp_path, old, new):
    file = tmp_path / "config.conf"
    file.write_text(old)
    for _ in range(2):
        add_blocks_path(file, Path("/ours"))
    assert file.read_text() == new


def test_a_command_of_the_environment_needs_no_path():
    command = Path(sys.prefix, "bin", "rffi_simulate")
    if not command.exists():
        pytest.skip("the commands are not installed beside this Python")
    assert subprocess.check_output([command, "--version"], env={}).startswith(b"rffi_simulate ")


def test_unreadable_settings_are_left_alone(tmp_path):
    file = tmp_path / "config.conf"
    file.write_text("no section")
    with pytest.raises(RffiError, match="left alone"):
        add_blocks_path(file, Path("/ours"))
    assert file.read_text() == "no section"
