import pytest

from training.cli import main


@pytest.fixture
def run_training():
    """Runs the command in this process with `--jobs 1`, and returns its exit status."""
    return lambda *arguments: main([*map(str, arguments), "--jobs", "1"])
