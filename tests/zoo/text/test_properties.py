"""Seeded properties of the text layer, with a real network and with an adversarial one."""

import random
import re
import textwrap
from functools import cache, partial

import pytest
from markdown_it import MarkdownIt

import zoo
from zoo.text.pipeline import translate_texts
from zoo.text.vocabulary import Vocabulary

load_model = cache(zoo.load)
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
WORDS = ("house", "dog", "green", "buy", "water", "open", "we", "small", "garden", "with", "book")
VERBATIM_SPANS = (
    "https://example.org/a_b/c?q=1&r=%20#top", "www.example.com/help", "anna.lee+x@example.co.uk",
    "report_v2.final.pdf", "~/notes/todo.txt", r"C:\Users\ann\a.txt", "`x  = f(a, *b)`",
    "``a ` b``", "😆", "👩‍👩‍👧", "🇫🇷", "❤️", "1️⃣", "UNICEF", "H1N1", "東京", "Привет, мир", "مرحبا",
    "03/04/2027", "2027-01-08", "12/25", "1½", "10³", "v1.2.3", "192.168.0.1", "+44 20 7946 0958",
    "@anna", "{name}", "--force", "snake_case",
)  # fmt: skip
# The source, and a pattern for the forms that have its value.
QUANTITIES = {
    "$19.99": r"\$19[.,]99|19[.,]99 ?(\$|dollars)",
    "£1,250.50": r"£1,250\.50|1[ ,]?250[.,]50 ?(£|livres)",
    "2,200,113": r"2[ ,.]?200[ ,.]?113",
    "4777701012": r"4 ?777 ?701 ?012",
    "-7.5%": r"-7[.,]5 ?(%|pour)",
    "€3 billion": r"3 milliards (d'euros|€)",
    "8 p.m.": r"20 ?h|8 p\.m|8 heures du soir",
    "9:45 a.m.": r"9( ?h ?|:| heures )45",
}


def search_adversarially(sentences, rng):
    """Return hypotheses that drop, repeat, shuffle, corrupt and invent words and symbols."""
    inventions = ("731", "$", "%", "😈", "**", "|", "\n", "`", "漢", "-", "#", "Tom", "12", "lundi")

    def corrupt(word):
        options = [word, word, word, "mot", "", f"{word} {word}", word[::-1], word[1:], word * 2]
        return rng.choice([*options, re.sub(r"\d", "7", word), rng.choice(inventions)])

    def generate_hypothesis(sentence):
        words = sentence.split()
        if rng.random() < 0.2:
            rng.shuffle(words)
        return rng.choice(["", sentence, *3 * [" ".join(map(corrupt, words))]])

    return [
        [generate_hypothesis(sentence) for _ in range(3)] if len(sentence) < 120 else []
        for sentence in sentences
    ]


@pytest.fixture(params=["adversarial", "seq2seq-transformer"])
def translate_cases(request):
    """Return a function from a case generator to (case, translation) pairs."""
    model = load_model("seq2seq-transformer")

    def translate(generate_case):
        rng = random.Random(0)
        is_adversarial = request.param == "adversarial"
        cases = [generate_case(rng) for _ in range(300 if is_adversarial else 20)]
        texts = [text for text, _ in cases]
        if not is_adversarial:
            return zip(cases, model.translate(texts, beam=2), strict=True)
        search = partial(search_adversarially, rng=rng)
        return zip(cases, translate_texts(texts, Vocabulary(model.tokenizer), search), strict=True)

    return translate


def generate_sentence(rng, insertions=()):
    words = rng.choices(WORDS, k=rng.randint(3, 8) + len(insertions))
    indices = sorted(rng.sample(range(1, len(words)), len(insertions)), reverse=True)
    for index, insertion in zip(indices, insertions, strict=True):
        words.insert(index, insertion + rng.choice(["", "", ","]))
    return words[0].capitalize() + " " + " ".join(words[1:]) + rng.choice(".?!")


def test_verbatim_spans_occur_exactly_once(translate_cases):
    def generate_case(rng):
        spans = rng.sample(VERBATIM_SPANS, rng.randint(1, 5))
        return generate_sentence(rng, spans), spans

    for (source, spans), translation in translate_cases(generate_case):
        for span in spans:
            assert translation.count(span) == source.count(span), (source, translation)


def test_values_are_kept_and_none_is_invented(translate_cases):
    def generate_case(rng):
        quantities = rng.sample(list(QUANTITIES), rng.randint(0, 4))
        return generate_sentence(rng, quantities), quantities

    for (source, quantities), translation in translate_cases(generate_case):
        remainder = translation
        for quantity in quantities:
            pattern = rf"(?<!\d)(?:{QUANTITIES[quantity]})(?!\d)"
            remainder, match_count = re.subn(pattern, "", remainder)
            assert match_count == 1, (source, translation)
        assert not re.search(r"\d|😈", remainder), (source, translation)


def generate_markdown(rng):
    def generate_inline():
        template = rng.choice(["**{}**", "*{}*", "_{}_", "~~{}~~", "[{}](http://a.org/b)", "`{}`"])
        return generate_sentence(rng, [template.format(" ".join(rng.sample(WORDS, 2)))])

    def generate_paragraph(indent=""):
        text = " ".join(generate_sentence(rng) for _ in range(4))
        return textwrap.fill(text, rng.randint(30, 72), subsequent_indent=indent)

    blocks = [
        f"## {generate_sentence(rng)[:-1]}",
        generate_inline(),
        generate_paragraph(),
        f"> {generate_paragraph('> ')}",
        f"- {generate_inline()}\n  1. {generate_paragraph('     ')}\n- [x] {rng.choice(WORDS)}",
        f"```text\n{generate_sentence(rng)}\n\n~~~\n```",
        f"| {rng.choice(WORDS)} | 12 |\n|:--|--:|\n| {generate_inline()} | ![dog](a.png) |",
        "***",
        '[label]: https://example.org "The title"',
    ]
    return "\n\n".join(rng.sample(blocks, 4)) + "\n", None


def describe_markdown(text):
    """Return the block tokens with their lines, and the markup inside each."""
    return [
        (
            token.type,
            token.map,
            token.content if token.type == "fence" else token.markup,
            sorted(
                (child.type, str(child.attrs), child.type == "code_inline" and child.content)
                for child in token.children or []
                if child.type != "text"
            ),
        )
        for token in MARKDOWN.parse(text)
    ]


def test_markdown_has_the_same_structure(translate_cases):
    for (source, _), translation in translate_cases(generate_markdown):
        assert describe_markdown(translation) == describe_markdown(source), (source, translation)


def test_subtitles_keep_their_numbers_timings_tags_and_lines(translate_cases):
    def generate_case(rng):
        cues = [
            f"{index}\n00:00:0{index},000 --> 00:00:0{index},900\n"
            + rng.choice(["{}", "<i>{}</i>", "- {}", "♪ {} ♪"]).format(
                textwrap.fill(generate_sentence(rng), rng.randint(8, 30))
            )
            for index in range(1, 4)
        ]
        return "\n\n".join(cues), None

    def describe_subtitles(text):
        lines = [re.search(r"[^\W\d]", line) and "text" for line in text.split("\n")]
        return lines, re.findall(r"(?m)^\d.*|</?i>|♪|^- ", text)

    for (source, _), translation in translate_cases(generate_case):
        assert describe_subtitles(translation) == describe_subtitles(source), (source, translation)


def test_any_text_keeps_its_lines_and_those_without_letters(translate_cases):
    pieces = [*"*_`[]()<>|\\#-.,!?:/@$%\"' \t\n\n1é\u0301\u200b\0猫", *WORDS, "  ", "Tom", "😆"]

    def generate_case(rng):
        return "".join(rng.choices(pieces, k=rng.randint(0, 30))), None

    for (source, _), translation in translate_cases(generate_case):
        for line, translated_line in zip(source.split("\n"), translation.split("\n"), strict=True):
            if not any(map(str.isalpha, line)):
                assert translated_line == line
            assert bool(translated_line.strip()) == bool(line.strip())
