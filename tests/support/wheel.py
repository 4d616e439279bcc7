"""Builds the project's wheel, and creates virtual environments to install it in."""

import subprocess
import sys
import venv
from pathlib import Path

from .paths import PROJECT_ROOT


def build_wheel(output_directory: Path, *build_flags: str) -> Path:
    command = [sys.executable, "-m", "build", "--wheel", *build_flags]
    subprocess.run([*command, "--outdir", output_directory, PROJECT_ROOT], check=True)
    return next(output_directory.glob("*.whl"))


def create_environment(directory: Path, *pip_install_arguments: str | Path) -> Path:
    """Create a virtual environment, install into it, and return its directory of executables."""
    venv.create(directory, symlinks=sys.platform != "win32")
    scripts_directory = directory / ("Scripts" if sys.platform == "win32" else "bin")
    pip = [sys.executable, "-m", "pip", "--python", directory]
    subprocess.run([*pip, "install", "--quiet", *pip_install_arguments], check=True)
    return scripts_directory


def create_user_project(directory: Path) -> Path:
    """Create a project with packages named like the two that the wheel nests inside `zoo`."""
    for name in ("training", "dashboard"):
        (directory / name).mkdir(parents=True)
        (directory / name / "__init__.py").write_text("IS_USER_PACKAGE = True\n")
    return directory
