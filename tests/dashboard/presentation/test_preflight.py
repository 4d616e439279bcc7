"""The check that `landmark-zoo dashboard --talk` runs before it starts the server."""

import subprocess
import sys

import pytest

from dashboard.presentation.deck import parse_deck, read_deck
from dashboard.presentation.preflight import check_slide
from zoo.paths import DEFAULT_TALK_PATH, PROJECT_ROOT


@pytest.mark.parametrize("slide", read_deck(DEFAULT_TALK_PATH), ids=lambda slide: slide.title)
def test_default_slide_passes_and_has_notes(slide):
    assert list(check_slide(slide)) == []
    assert slide.notes


@pytest.mark.parametrize(
    ("url", "expected_error"),
    [
        ("/landscape?x=0.60&model=ebm-two-tower-hinge&backend=ONNX+Runtime&view=Inference", None),
        ("/depth?view=Gradients&depth=110&batch-norm=false", None),
        ("/zoo?view=Compare&models=resnet-20&models=plain-20", None),
        ("/choose?input=a+digit", None),
        ("/colapse", "Did you mean collapse"),
        ("/collapse?view=One+sell", "Did you mean One cell"),
        ("/collapse?view=One+cell&loss=hnge", "loss cannot be 'hnge'"),
        ("/landscape?x=7", "x cannot be '7'"),
        ("/landscape?color=red", "no parameter 'color'"),
        ("/translation?text=", "a sentence"),
    ],
)
def test_check_reports_values_that_the_page_would_ignore(url, expected_error):
    [slide] = parse_deck(f"## A\n{url}".encode())
    matches = [expected_error in message for message in check_slide(slide)]
    assert matches == ([True] if expected_error else [])


def test_command_starts_no_server_for_an_invalid_talk(tmp_path):
    (tmp_path / "talk.md").write_text("## A\n/zoo\n## B\n/nowhere\n")
    command = [sys.executable, "-m", "zoo", "dashboard", "--talk", tmp_path / "talk.md"]
    process = subprocess.run(command, cwd=PROJECT_ROOT, capture_output=True, text=True, timeout=120)
    assert process.returncode == 1
    assert process.stderr.startswith("error: talk.md, line 4: There is no page named 'nowhere'")
