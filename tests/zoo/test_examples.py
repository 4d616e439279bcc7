"""The programs in examples/."""

import re
import subprocess
import sys

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import expect

from zoo.paths import BUNDLED_MODELS_DIRECTORY, PROJECT_ROOT

FOREGROUND_FRACTION_SCRIPT = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((value, i) => i % 4 == 0 && value > 127).length / (data.length / 4);
}"""


def test_python_example_translates_without_this_package(tmp_path):
    script = PROJECT_ROOT / "examples/translate.py"
    assert "zoo" not in script.read_text()
    model_directory = BUNDLED_MODELS_DIRECTORY / "seq2seq-transformer"
    stdout = subprocess.check_output(
        [sys.executable, script, model_directory, "I have a dog."], cwd=tmp_path
    )
    assert stdout.strip() == b"J'ai un chien."


def test_notebook_classifies_samples_and_fine_tunes(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PROJECT_ROOT))
    monkeypatch.chdir(PROJECT_ROOT / "examples")
    notebook = NotebookClient(nbformat.read("quickstart.ipynb", 4), startup_timeout=300).execute()
    card, label, digits, accuracy = (
        cell.outputs[-1] for cell in notebook.cells if "outputs" in cell
    )
    assert "### resnet-20" in card.data["text/markdown"]
    assert label.text == "ship\n"
    assert "image/png" in digits.data
    assert int(re.fullmatch(r"Test accuracy: (\d+)%\n", accuracy.text)[1]) >= 75


def test_web_example_samples_digits(browser_context, web_example_directory, serve_directory):
    with browser_context.new_page() as page:
        page.goto(f"{serve_directory(PROJECT_ROOT)}/examples/web/")
        expect(page.get_by_role("status")).to_contain_text("Sampled 8 digits", timeout=60_000)
        assert 0.05 < page.locator("canvas").evaluate(FOREGROUND_FRACTION_SCRIPT) < 0.25
