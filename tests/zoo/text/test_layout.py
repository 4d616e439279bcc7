"""Which parts of a document are translated, and which of its lines flow together."""

import pytest

from zoo.text.inline import translate_passages
from zoo.text.layout import iterate_passages, translate_documents


@pytest.mark.parametrize(
    "text",
    [
        "My brother bought a new\nbicycle because the old one\nwas stolen last week.",
        "Last summer we went on holiday with\nAnna and her two children to see Dr.\nSmith.",
        "I bought a book for my\nfriend",
    ],
)
def test_hard_wrapped_lines_are_one_passage(text):
    assert list(iterate_passages(text)) == [text.replace("\n", " ")]


@pytest.mark.parametrize(
    "text",
    [
        "Hello.\nYes.\nGood night\nGoodbye",
        "Shopping list\nmilk\neggs\nbrown bread",
        "Dear John,\nThank you for the letter that you sent me.",
        "Anna Lee\n12 High Street\nLondon",
        "i have a dog\nwhere is the station",
    ],
)
def test_separate_lines_do_not_flow(text):
    assert list(iterate_passages(text)) == text.split("\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\ntitle: Notes\n---\n# Notes\nRead on", ["Notes", "Read on"]),
        ("````md\n```\nCode\n````\nText", ["Text"]),
        ("Run:\n\n    x = load(a)\n    done\n\n    I have a dog.", ["Run:", "I have a dog."]),
        ("<!--\nA comment\n-->\n[id]: https://a.org\n> - [ ] Task", ["Task"]),
        ("WEBVTT\n\nNOTE a note\n\nintro\n00:01.000 --> 00:02.000 align:start\nHi", ["Hi"]),
        ("a|`b|c`|d\te", ["a", "`b|c`", "d", "e"]),
    ],
)
def test_only_prose_is_translated(text, expected):
    assert list(filter(None, iterate_passages(text))) == expected


def test_lines_are_translated_alone_if_a_line_would_be_empty():
    translations = {"I do not know it.": "Inconnu.", "I do not": "Je ne", "know it.": "sais."}
    results = translate_documents(
        ["I do not\nknow it."], lambda passages: {text: translations[text] for text in passages}
    )
    assert results == ["Je ne\nsais."]


def test_clause_after_an_emoji_stays_lowercase():
    translations = {"I love pizza": "J'adore la pizza", "but I hate it.": "Mais je la hais."}
    passage = "I love pizza 🍕 but I hate it."
    results = translate_passages([passage], lambda texts: {t: translations[t] for t in texts})
    assert results[passage] == "J'adore la pizza 🍕 mais je la hais."


def test_marks_follow_their_words():
    translations = {
        "She has a red car and the manual.": "Elle a une voiture rouge et le manuel.",
        "red": "Rouge",
        "the manual": "Ce manuel",
        "manual": "manuel",
    }
    passage = "She has a **red** car and [the *manual*](a.pdf)."
    results = translate_passages([passage], lambda texts: {t: translations[t] for t in texts})
    assert results[passage] == "Elle a une voiture **rouge** et [le *manuel*](a.pdf)."


@pytest.mark.parametrize(
    ("passage", "expected"),
    [
        ("![Dog](a.png) [![Cat](b.png)](c) Look.", "![Chien](a.png) [![Chat](b.png)](c) Regarde."),
        ("Look. ![Dog][photo]", "Regarde. ![Chien][photo]"),
        ("Look. ![](a.png)", "Regarde. ![](a.png)"),
    ],
)
def test_alt_text_is_translated_apart_from_the_sentence(passage, expected):
    translations = {"Dog": "Chien", "Cat": "Chat", "Look.": "Regarde."}
    results = translate_passages([passage], lambda texts: {t: translations[t] for t in texts})
    assert results[passage] == expected
