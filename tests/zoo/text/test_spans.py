"""Which French forms count as the value of a span, and what replaces a wrong one."""

from functools import cache

import pytest

import zoo
from zoo.text.sentences import SentenceTranslator
from zoo.text.spans import find_spans
from zoo.text.vocabulary import Vocabulary


@cache
def load_vocabulary():
    return Vocabulary(zoo.load("seq2seq-transformer").tokenizer)


def translate_with(hypotheses_by_source, source):
    """Translate `source` with a network that copies whatever `hypotheses_by_source` lacks."""

    def search(sentences):
        return [hypotheses_by_source.get(sentence, [sentence]) for sentence in sentences]

    return SentenceTranslator(load_vocabulary(), search).translate([source])[source]


@pytest.mark.parametrize(
    ("english", "right_forms", "wrong_forms"),
    [
        ("$19.99", ["19,99 $", "19,99 dollars", "$19.99"], ["19 dollars", "19,99 €", "19,99"]),
        ("£1,250.50", ["1 250,50 £", "1250,50 livres"], ["1,25 £", "1 250 £"]),
        ("$2.5bn", ["2,5 milliards de dollars"], ["2,5 millions de dollars", "2,5 dollars"]),
        ("3 billion", ["3 milliards"], ["3 billions", "3"]),
        ("$5 to $10", ["5 à 10 dollars"], ["5 à 10", "5 € à 10 $"]),
        ("5", ["5"], ["-5", "55", "5,5", "5 000", "5 millions", "5 %", "5 $", "5 et 6", "cinq"]),
        ("-5", ["-5", "moins 5"], ["5"]),
        ("15 percent", ["15 %", "15 pour cent"], ["15"]),
        ("40 thousand", ["40 000"], ["40", "400 000"]),
        ("Dvořák", ["Dvořák"], ["Dvorak"]),
        ("8 p.m.", ["20 h", "20 heures", "8 heures du soir"], ["8 h", "20 h 30", "8 h du matin"]),
        ("8am", ["8 h", "8 heures du matin"], ["20 h", "8 heures du soir", "18 h"]),
        ("12 a.m.", ["minuit", "0 h"], ["midi", "12 h"]),
        ("10:30", ["10 h 30", "10:30"], ["10 h", "22 h 30"]),
        ("12/25", ["12/25"], ["25/12", "12/25/12"]),
        ("2010-2012", ["2010 à 2012"], ["2012-2010"]),
        ("1½ and 10³", ["1½ et 10³"], ["111 et 10³", "1½ et 103"]),
        ("Python 3.14", ["Python 3.14"], ["Python 3,14"]),
        ("the 20th century", ["le XXe siècle", "le 20e siècle"], ["le XIXe siècle"]),
        ("the 1990s", ["les années 90", "les années 1990"], ["les années 80"]),
        ("NATO and UNICEF", ["l'OTAN et l'UNICEF"], ["l'OTAN et l'unicef", "l'ONU et l'UNICEF"]),
        ("Tuesday in March", ["mardi en mars"], ["samedi en mars", "mardi à March"]),
        ("http://a.org/b", ["http://a.org/b"], ["http://a.org/b/c", "http://a.org/bc"]),
        ("twelve", ["douze", "12"], ["12 ou 13", "douze 😈", "douze sur a.org"]),
    ],
)
def test_best_hypothesis_with_the_right_value_wins(english, right_forms, wrong_forms):
    source = f"We saw {english} there."
    for right_form in right_forms:
        hypotheses = [f"On a vu {form} là." for form in [*wrong_forms, right_form]]
        assert translate_with({source: hypotheses}, source) == hypotheses[-1]


@pytest.mark.parametrize(
    ("source", "masked", "masked_translation", "expected"),
    [
        ("Pay $2.5bn.", "Pay 30 dollars.", "Payez 30 $.", "Payez 2,5 milliards de dollars."),
        ("Come at 8 p.m.", "Come at 7.", "Viens à sept heures.", "Viens à 20 h."),
        ("Go on 12/25.", "Go on Monday.", "Pars lundi.", "Pars le 12/25."),
        ("The end of March.", "The end of October.", "La fin d'octobre.", "La fin de mars."),
        ("Tom has a.txt.", "Tom has Paul.", "Tom a Paul.", "Tom a a.txt."),
    ],
)
def test_placeholder_replaces_a_lost_span(source, masked, masked_translation, expected):
    assert translate_with({source: ["Perdu."], masked: [masked_translation]}, source) == expected


def test_unknown_token_is_removed_if_no_hypothesis_is_without_one():
    source = "I was there, and you were not."
    assert translate_with({source: ["J'étais là, ⁇ pas toi."]}, source) == "J'étais là, pas toi."


def test_hypothesis_gets_french_typography():
    source = 'He said "yes" to 3 percent!'
    hypotheses = {source: ["- Il a dit «oui» à 3 p. 100!"]}
    assert translate_with(hypotheses, source) == "Il a dit « oui » à 3 % !"


def test_text_between_spans_is_translated_when_placeholders_are_lost():
    hypotheses = {"Open a.txt now.": ["Ouvre."], "Open Tom now.": ["Ouvre."]}
    hypotheses |= {"Open": ["Ouvre."], "now.": ["Maintenant."]}
    assert translate_with(hypotheses, "Open a.txt now.") == "Ouvre a.txt maintenant."


def test_sentence_is_split_when_its_translation_loses_a_clause():
    first, second = "My brother bought a new bicycle", "because the old one was stolen last week."
    hypotheses = {f"{first} {second}": ["Il a un vélo."], first: ["Un."], second: ["Deux."]}
    assert translate_with(hypotheses, f"{first} {second}") == "Un deux."


@pytest.mark.parametrize(
    "sentence",
    ["May I come in?", "I read the Sunday Times.", "Theresa May spoke, e.g. in the U.S. and UK."],
)
def test_ordinary_words_are_not_spans(sentence):
    assert find_spans(sentence, load_vocabulary()) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I DON'T LIKE THIS CAFÉ IN PARIS.", "I don't like this café in Paris."),
        ("UNICEF OPENS A SCHOOL ON TUESDAY", "UNICEF opens a school on Tuesday"),
        ("WHO IS IN THE US IN MAY?", "Who is in the US in May?"),
        ("The WHO is NOT VERY far from the ESRF.", "The WHO is not very far from the ESRF."),
        ("OPEN README.TXT AND `MAKE ALL`", "Open README.TXT and `MAKE ALL`"),
    ],
)
def test_truecasing_keeps_acronyms_and_code(text, expected):
    assert load_vocabulary().truecase(text) == expected
