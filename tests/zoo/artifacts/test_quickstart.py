"""Runs each model's first snippet, in every runtime, and checks what it prints and writes."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import zoo
from dashboard.example_images import list_example_paths
from zoo.artifacts.quickstart import QUICKSTARTS
from zoo.artifacts.quickstart.program import INPUT_FILE, OUTPUT_FILE, SAMPLE_COUNT
from zoo.tasks import ImageDensity

ALL_CARDS = sorted(map(zoo.read_card, zoo.list_models()), key=lambda card: -card.parameters)
SMALLEST_BY_TASK = {card.task: card.name for card in ALL_CARDS}
MODELS = [
    pytest.param(
        card.name, marks=[] if card.name in SMALLEST_BY_TASK.values() else pytest.mark.release
    )
    for card in ALL_CARDS
]
EXPECTED_OUTPUTS = {
    "classification": r"horse: \d+\.\d%\n\w+: \d+\.\d%\n\w+: \d+\.\d%\n\Z",
    "translation": r"Où (est|se trouve) la (gare|station)\s?\?\n\Z",
}


@pytest.mark.parametrize("runtime", QUICKSTARTS)
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("ignore:`torch.jit.load` is ")
def test_quickstart_does_the_job(name, runtime, tmp_path, monkeypatch, capfd, request):
    monkeypatch.chdir(tmp_path)
    model = zoo.load(name)
    shutil.copytree(model.store.path, name)
    shutil.copy(list_example_paths("photo")["horse"], INPUT_FILE)
    generate, language = QUICKSTARTS[runtime]
    if language == "python":
        exec(generate(model.card), {})
    else:
        web_directory = request.getfixturevalue("web_example_directory")
        (tmp_path / "node_modules").symlink_to(web_directory / "node_modules")
        (tmp_path / "main.mjs").write_text(generate(model.card), "utf-8")
        subprocess.run(["node", "main.mjs"], check=True)

    stdout = capfd.readouterr().out
    if isinstance(model, ImageDensity) or model.card.task == "tarflow":
        assert stdout == f"Wrote {OUTPUT_FILE}\n"
        with Image.open(OUTPUT_FILE) as image:
            assert max(image.size) == SAMPLE_COUNT * min(image.size)
            pixels = np.asarray(image, float)
        # Unlike noise, an image has neighboring pixels that are alike.
        assert 0 < np.abs(np.diff(pixels, axis=1)).mean() < 0.6 * pixels.std()
    else:
        assert re.match(EXPECTED_OUTPUTS.get(model.card.task, r"(?s)\w+: .*\d"), stdout)
        assert not re.search(r"\bnan\b", stdout, re.IGNORECASE)
