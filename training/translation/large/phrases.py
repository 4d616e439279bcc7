"""Short inputs that the corpora lack: greetings, idioms, calendar words and technical terms.

`phrases.tsv` and the templates here are model-written. No test set contains them.
"""

from pathlib import Path

from zoo.artifacts.card import DatasetInfo
from zoo.tasks.translator import PHRASES_DATASET_NAME
from zoo.text.glossary import MONTHS, WEEKDAYS

from ...data.corpora import SentencePair

PHRASES_PATH = Path(__file__).with_name("phrases.tsv")
PHRASES_CREDIT = DatasetInfo(
    PHRASES_DATASET_NAME, "Model-written for this project", "The terms of the project's code."
)
TECHNICAL_TERMS = {
    "the neural network": "le réseau de neurones",
    "the convolutional network": "le réseau convolutif",
    "the residual network": "le réseau résiduel",
    "the language model": "le modèle de langage",
    "the hidden layer": "la couche cachée",
    "the loss function": "la fonction de perte",
    "the learning rate": "le taux d'apprentissage",
    "the dataset": "le jeu de données",
    "the training set": "le jeu d'entraînement",
    "the encoder": "l'encodeur",
    "the decoder": "le décodeur",
    "the attention mechanism": "le mécanisme d'attention",
    "the graphics card": "la carte graphique",
    "the spreadsheet": "la feuille de calcul",
    "the laptop": "l'ordinateur portable",
}
TEMPLATES = (
    (
        WEEKDAYS,
        (("{}.", "{}."), ("See you {}!", "À {} !"), ("We leave on {}.", "Nous partons {}.")),
    ),
    (MONTHS, (("{}.", "{}."), ("The course starts in {}.", "Le cours commence en {}."))),
    (
        TECHNICAL_TERMS,
        (("{}.", "{}."), ("We changed {} today.", "Nous avons changé {} aujourd'hui.")),
    ),
)


def load_phrases() -> list[SentencePair]:
    """Return each phrase as written, without its final mark, and in lowercase without it."""
    rows = (line.partition("\t") for line in PHRASES_PATH.read_text("utf-8").splitlines())
    phrases = [(english, french) for english, _, french in rows]
    phrases += [
        (_capitalize(english.format(term)), _capitalize(french.format(translation)))
        for terms, templates in TEMPLATES
        for term, translation in terms.items()
        for english, french in templates
    ]
    unmarked = [(english.rstrip(".!"), french.rstrip(".! ")) for english, french in phrases]
    return phrases + unmarked + [(english.lower(), french) for english, french in unmarked]


def _capitalize(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]
