"""Installing on other platforms, and with another default Python."""

import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

import zoo
from tests.support.paths import PROJECT_ROOT

# The environment markers and the wheel tags of each supported platform.
PLATFORMS = {
    "Linux x86-64": ("linux", "x86_64", ["manylinux_2_28_x86_64", "manylinux2014_x86_64"]),
    "Linux ARM": ("linux", "aarch64", ["manylinux_2_28_aarch64", "manylinux2014_aarch64"]),
    "macOS ARM": ("darwin", "arm64", ["macosx_14_0_arm64"]),
    "Windows x86-64": ("win32", "AMD64", ["win_amd64"]),
}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs make and symbolic links")


def list_base_requirements(platform):
    """pip evaluates markers for the host, whatever `--platform` is, so they are applied here."""
    system, machine, _ = PLATFORMS[platform]
    markers = {"sys_platform": system, "platform_machine": machine}
    project = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return {
        requirement.name: f"{requirement.name}{requirement.specifier}"
        for requirement in map(Requirement, project["dependencies"])
        if not requirement.marker or requirement.marker.evaluate(markers)
    }


@pytest.mark.release
@pytest.mark.parametrize("platform", PLATFORMS)
def test_base_install_resolves_to_wheels(platform, tmp_path):
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    command += [f"--platform={tag}" for tag in PLATFORMS[platform][2]]
    requirements = list_base_requirements(platform).values()
    subprocess.run([*command, "--dest", tmp_path, *requirements], check=True)
    assert list(tmp_path.glob("onnxruntime-*.whl"))


def test_only_linux_on_arm_lacks_the_codec(monkeypatch):
    lacking = [name for name in PLATFORMS if "constriction" not in list_base_requirements(name)]
    assert lacking == ["Linux ARM"]
    monkeypatch.setitem(sys.modules, "constriction", None)
    with pytest.raises(zoo.ZooError, match="constriction"):
        zoo.load("codec-mnist").decompress(b"")


@pytest.fixture
def run_make(tmp_path):
    """A function that runs make in a copy of the project, with no suitable Python."""
    for name in ("Makefile", ".python-version", "pyproject.toml", "requirements.txt"):
        shutil.copy(PROJECT_ROOT / name, tmp_path)
    (tmp_path / "bin").mkdir()
    for name, program in {"cat": "cat", "python": "false", "python3": "false"}.items():
        (tmp_path / "bin" / name).symlink_to(shutil.which(program))

    def run_make(*arguments):
        command, environment = [shutil.which("make"), *arguments], {"PATH": str(tmp_path / "bin")}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run_make


@posix_only
def test_make_says_in_one_line_how_to_get_the_required_python(run_make, tmp_path):
    result = run_make("run")
    [line] = (result.stdout + result.stderr).splitlines()
    assert "uv python install 3.14" in line and not (tmp_path / ".venv").exists()
    (tmp_path / "bin/python3.14").symlink_to(sys.executable)
    assert run_make("--dry-run", ".venv/pyvenv.cfg").stdout == "python3.14 -m venv .venv\n"


@posix_only
def test_make_rejects_an_environment_of_another_python(run_make, tmp_path):
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/pyvenv.cfg").touch()
    assert "Delete it" in run_make("run").stderr
