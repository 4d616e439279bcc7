"""The `slides` command's checks, which all come before a slide is recorded."""

import sys

import pytest

from dashboard.slides import handout, recording
from zoo import ZooError
from zoo.cli import main


@pytest.fixture(autouse=True)
def talk_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recording, "record_slide", lambda *_: pytest.fail("a slide was recorded"))
    (tmp_path / "talk.md").write_text("## One\n/depth?view=The+legacy\n")
    (tmp_path / "unknown.md").write_text("## One\n\n/depth?view=Legacy\n")
    (tmp_path / "talk.html").write_text("## One\n/depth\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("talk.md", "talk.html exists. Choose another --out, or pass --force"),
        ("talk.html --force", "talk.html is the input"),
        ("talk.md -o talk.md/slides.html", "talk.md"),
        ("missing.md -o new.html", "missing.md"),
        ("unknown.md --force", "unknown.md, line 3: "),
        ("talk.md -o new.pdf --browser no-such-browser", "--browser no-such-browser is not"),
    ],
)
def test_error_names_its_cause_and_changes_no_file(arguments, message, tmp_path, capsys):
    contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["slides", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == contents


@pytest.mark.parametrize(
    ("arguments", "message"), [("-o talk.pptx", ".html or .pdf"), ("--variants 0", "at least 1")]
)
def test_invalid_option_is_a_usage_error(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["slides", *arguments.split()])
    assert message in capsys.readouterr().err


def test_executable_that_writes_no_pdf_is_reported():
    with pytest.raises(ZooError, match="exited with status 2 and wrote no PDF"):
        handout.print_to_pdf(b"", sys.executable)


def test_handout_that_was_not_drawn_is_rejected(browser):
    document = f"<title>{handout.INCOMPLETE_TITLE}</title>".encode()
    with pytest.raises(ZooError, match="before every slide was drawn"):
        handout.print_to_pdf(document, handout.find_browser(None))
