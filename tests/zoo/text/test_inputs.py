"""Text as people have it, through the bundled translators."""

import io
import re
import sys
from functools import cache
from pathlib import Path

import pytest

import zoo
from zoo.cli import main

INPUT_DIRECTORY = Path(__file__).with_name("inputs")
load_model = cache(zoo.load)
# A pattern for each line of the translation of each file.
EXPECTED_LINES = {
    "abbreviations": [r"etc\. \w+", r"\. (Nous|On) "],
    "emoji": [r"\w\. 😆 \w+", "[Mm]ercie? ❤️$", "^👍$"],
    "links": [r" https://example\.org/help/station-map\b", r" info@example\.org .*lundi", "et/ou"],
    "markup": [
        r"^- \w", r"^- \w", r"^\* \w", "^---$", r"^\|---\|---\|$", r"^https://example\.com/help$",
        r" anna@example\.com\b", "^Merci ! 😀$",
    ],
    "no-words": ["^1$", "^00:00:01,000 --> 00:00:04,500$", r"^\*\*\*$", "^=====$", r"^\.\.\.$"],
    "numbers": ["2.200.113", "4777701012", "03/04/2027", "15 (£|livres)|£15", " ½ ", "10²"],
    "prices": [
        r"19[.,]99 (\$|dollars)", r"12[.,]99 (\$|dollars)", "1.?250[.,]50 (£|livres)|£1.?250[.,]50",
        "12/25", "03/04/2027", "1½", "10³", "20 ?h|8 heures du soir", r"\b8 ?h(?!.*soir)",
    ],
    "short": ["^(Bonjour|Salut)", "^Oui", "^Non", "^Au revoir", "^Bonne nuit$"],
    "wrapped": ["^Mon frère", r"\w", r"semaine (dernière|passée)\.$"],
}  # fmt: skip


@pytest.mark.parametrize("name", zoo.list_models("seq2seq-*"))
def test_input_files(name):
    texts = [(INPUT_DIRECTORY / f"{stem}.txt").read_text("utf-8") for stem in EXPECTED_LINES]
    translations = load_model(name).translate(texts)
    for patterns, translation in zip(EXPECTED_LINES.values(), translations, strict=True):
        for pattern, line in zip(patterns, translation.splitlines(), strict=True):
            assert re.search(pattern, line)


@pytest.mark.parametrize("name", zoo.list_models("seq2seq-*"))
def test_calendar_words_acronyms_and_other_scripts(name):
    expected_patterns = {
        "See you on Tuesday.": r"\bmardi\b",
        "We leave in March.": r"\bmars\b",
        "She works for UNICEF.": r"\bUNICEF\b",
        "CAFÉ": r"^(\w+ )?[Cc]afé[a-z]*$",
        "你好，世界。": "^你好，世界。$",
        "Я люблю Python, а ты?": r"^Я люблю Python, а ты\?$",
    }
    translations = load_model(name).translate(expected_patterns)
    for pattern, translation in zip(expected_patterns.values(), translations, strict=True):
        assert re.search(pattern, translation)


def test_sentence_over_the_token_limit_is_split_at_a_clause():
    source = "; ".join(f"I have {count} dogs" for count in range(20, 50)) + "."
    model = load_model("seq2seq-transformer")
    assert len(model.tokenizer.encode(source)) > 128
    translation = model.translate(source, beam=1)
    assert re.findall(r"\d+", translation) == [str(count) for count in range(20, 50)]


def test_command_joins_wrapped_lines_unless_told_not_to(monkeypatch, capsys):
    text = (INPUT_DIRECTORY / "wrapped.txt").read_text("utf-8")
    model, outputs = load_model("seq2seq-transformer"), []
    for flags in ([], ["--line-by-line"]):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        assert main(["translate", "-m", model.card.name, *flags]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0].split() == model.translate(" ".join(text.split())).split()
    assert outputs[1].splitlines() == model.translate(text.splitlines())
