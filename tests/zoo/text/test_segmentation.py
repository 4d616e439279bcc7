import pytest

from zoo.text.segmentation import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee met J. Kay.", '"Why?" she said.', "So did I.", "Go!"],
        ["hello there.", "is mr. lee in?", "i hope so"],
        ["MR. LEE IS OUT.", "HE ISN'T.", "COME BACK AT 5."],
        ["It costs 3.50 in the U.S. and more here.", "20 people paid.", "Well... maybe."],
        ["We need eggs, etc.", "Please buy them at 8 p.m.", "The U.S. Senate is at No. 5."],
        ["It is in the fridge. 😆", "My sister made it 🎂", "I ❤️ you.", "she knows."],
        ["Run `a. B` now.", "Привет.", "See Fig. 2."],
    ],
)
def test_sentence_boundaries(sentences):
    assert split_sentences(" ".join(sentences)) == sentences
