"""A test set of names and numbers that a translator must copy unchanged."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

PERSON_NAMES = """
Siobhan Okonkwo Zbigniew Priyanka Thaddeus Xiomara Giuseppe Ingrid Kwame Mehmet Anneliese Rajesh
Svetlana Joaquín Yusuf Leilani Bartholomew Chiamaka Dmitri Fatima Gwendolyn Haruki Imogen Jedediah
Katarzyna Lachlan Magnus Nguyen Oluwaseun Penelope Quentin Rosalind Sundar Tatiana Ulrich Vikram
Wojciech Ximena Yolanda Zoltán Björn Aaliyah McAllister Fitzgerald Kowalski Hinton Sutskever Bengio
Lovelace Whitaker Abernathy Delacroix Esposito Takahashi Papadopoulos Brianna Cormac Eleanor
Mohammed Nadia
"""
PLACE_NAMES = """
Ouagadougou Reykjavik Tegucigalpa Wollongong Ljubljana Kathmandu Saskatoon Timbuktu Bratislava
Antananarivo Albuquerque Chattanooga Guadalajara Innsbruck Kinshasa Maastricht Nairobi Palermo
Rotterdam Tallinn Uppsala Valparaíso Winnipeg Yokosuka Zagreb Bologna Cardiff Dunedin Fresno Gdańsk
"""
NUMBERS = """
7 13 42 64 86 97 118 250 365 404 771 909 1066 1492 1984 2014 2027 3003 4711 8080 10500 27182 31415
65536 90210 123456 700000 1048576 2.5 3.75 19.99 0.25
"""

PERSON_TEMPLATES = (
    "{} is my best friend.",
    "I met {} at the station yesterday.",
    "My name is {}.",
    "Have you seen {}?",
    "This book belongs to {}.",
    "We are waiting for {} in the garden.",
    "{} wants to buy a new bicycle.",
    "Please give the keys to {}.",
    "I think that {} is right.",
    "Thank you for your help, {}.",
    "{}'s sister works in a hospital.",
)
PLACE_TEMPLATES = (
    "I live in {}.",
    "She went to {} last summer.",
    "The train from {} is late.",
    "{} is a beautiful city.",
    "How far is {} from here?",
    "My parents were born in {}.",
    "We spent a week in {} with our children.",
)
NUMBER_TEMPLATES = (
    "It costs {} dollars.",
    "The answer is {}.",
    "We walked {} kilometers.",
    "They sold {} tons of rice last year.",
    "Please write {} on the board.",
    "My number is {}.",
    "I waited for {} seconds.",
)
SENTENCES_PER_ENTITY = 3


class CopyExample(NamedTuple):
    kind: str  # "names of people", "names of places" or "numbers"
    entity: str
    sentence: str  # English, and contains `entity`


def generate_copy_examples() -> Iterator[CopyExample]:
    """Yield `SENTENCES_PER_ENTITY` examples for each entity, cycling through the templates."""
    for kind, entities, templates in (
        ("names of people", PERSON_NAMES, PERSON_TEMPLATES),
        ("names of places", PLACE_NAMES, PLACE_TEMPLATES),
        ("numbers", NUMBERS, NUMBER_TEMPLATES),
    ):
        repeated = (entity for entity in entities.split() for _ in range(SENTENCES_PER_ENTITY))
        for entity, template in zip(repeated, cycle(templates)):
            yield CopyExample(kind, entity, template.format(entity))
