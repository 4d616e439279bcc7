"""Parsing of talk files."""

import pytest

from dashboard.presentation.deck import MAX_SLIDES, parse_deck
from zoo import InputError

TALK = """# Mon exposé

## Le café
http://localhost:8501/collapse?view=One+cell&loss=hinge&present=view

Say this.
### Then this
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r", " \n"])
def test_encoding_and_line_endings_do_not_change_a_slide(encoding, line_ending):
    [slide] = parse_deck(TALK.replace("\n", line_ending).encode(encoding))
    assert (slide.title, slide.page_path, slide.line_number) == ("Le café", "collapse", 4)
    assert slide.notes == "Say this.\n### Then this"
    assert slide.build_url(1) == "./?view=One+cell&loss=hinge&present=1"


@pytest.mark.parametrize("template", ["{}", "<{}>", "[Open it]({})", "localhost:8501{}", "\n\n{}"])
def test_plain_and_markdown_links_are_accepted(template):
    [slide] = parse_deck(f"## A\n{template.format('/translation?text=Hi (you)')}".encode())
    assert (slide.page_path, slide.query_params) == ("translation", {"text": ["Hi (you)"]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has 0 slides"),
        (b"## A\n/\n" * (MAX_SLIDES + 1), "has 201 slides"),
        (b"## A\n/\n## B\nOnly notes.", "Line 3: a link"),
        (b"## A", "Line 1: a link"),
        (b"## A\nhttp://[", "Line 2: invalid URL"),
        (b"## A\n/\nCaf\xe9", "Line 3 is not .*UTF-8"),
        (b" " * 1_000_001, "at most"),
    ],
    ids=range(7),
)
def test_invalid_talk_raises_input_error(content, message):
    with pytest.raises(InputError, match=message):
        parse_deck(content)


@pytest.mark.parametrize(
    "line",
    [
        "`http://localhost:8501/flows?view=A+(b)`",
        "- http://localhost:8501/flows?view=A+(b)",
        "1. [The flow](http://localhost:8501/flows?view=A+(b))",
        "> **</flows?view=A+(b)>**",
        "127.0.0.1:8501/flows?view=A+(b)",
        "Link: my-laptop.local:8501/flows?view=A+(b)",
        "```text\n/flows?view=A+(b)\n```",
    ],
)
def test_link_may_be_formatted_as_markdown(line):
    [slide] = parse_deck(f"## Title\n{line}\nNotes".encode())
    assert slide.page_path == "flows" and slide.query_params == {"view": ["A (b)"]}
    assert slide.notes == "Notes"
