"""The corpora, the training mixture and the vocabulary of seq2seq-large."""

import io
import shutil
import tarfile

import pytest
import torch
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from training.data import large_corpora
from training.data.corpora import MULTI30K, NEWS, TATOEBA
from training.data.custom import CustomData
from training.data.large_corpora import (
    DEVELOPMENT_NEWS,
    EUROPARL,
    OPUS100,
    is_plausible_translation,
)
from training.data.store import DataError, DatasetStore
from training.translation.large.data import EVERYDAY_WEIGHT, FORMAL_WEIGHT, load_training_mixture
from training.translation.large.phrases import load_phrases
from training.translation.large.pretrained import PRETRAINED_EOS_ID, PRETRAINED_UNKNOWN_ID
from training.translation.large.recipe import RECIPE
from training.translation.large.vocabulary import map_to_pretrained_ids, prune_vocabulary
from zoo import InputError
from zoo.text.tokens import EOS_ID


def write_pairs(directory, name, pairs):
    (directory / "pairs").mkdir(exist_ok=True)
    text = "".join(f"{english}\t{french}\n" for english, french in pairs)
    (directory / "pairs" / f"{name}.tsv").write_text(text, "utf-8")


def test_mixture_has_no_held_out_sentence_on_either_side(synthetic_data_directory, tmp_path):
    store = DatasetStore(shutil.copytree(synthetic_data_directory, tmp_path / "data"))
    news = [(f"Prices rose {n} times.", f"Les prix ont monté {n} fois.") for n in range(100)]
    write_pairs(store.directory, "newstest2008-2012", news)
    held_out = [
        *DEVELOPMENT_NEWS.load_pairs(store, "validation"),
        *NEWS.load_pairs(store, "test"),
        *(
            pair
            for split in ("validation", "test")
            for corpus in (TATOEBA, MULTI30K)
            for pair in corpus.load_pairs(store, split)
        ),
    ]
    leaks = [(english.upper(), f"Oui, {french}") for english, french in held_out]
    leaks += [(f"Yes, {english}", french.replace(".", " !")) for english, french in held_out]
    write_pairs(store.directory, "opus100", [("- Come in.", "Entrez."), *leaks])
    write_pairs(store.directory, "europarl", held_out)

    pairs = {pair[:2] for pair in load_training_mixture(store)}
    assert sum(is_plausible_translation(*pair) for pair in leaks) > 20
    assert not pairs & {*held_out, *leaks}
    assert pairs >= {("Come in.", "Entrez."), *DEVELOPMENT_NEWS.load_pairs(store, "train")}


@pytest.mark.parametrize(
    ("corpus", "stem"),
    [(OPUS100, "v1.0/supervised/en-fr/opus.en-fr-train"), (EUROPARL, "europarl-v7.fr-en")],
)
def test_archive_is_downloaded_once_and_paired_by_line(corpus, stem, monkeypatch, tmp_path):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for language, text in (("fr", "Un\tthé.\nNon.\n"), ("en", "A tea.\nNo.\n")):
            member = tarfile.TarInfo(f"{stem}.{language}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    downloads = [buffer.getvalue()]
    monkeypatch.setattr(large_corpora, "download_url", lambda *_: downloads.pop())
    for _ in range(2):
        pairs = corpus.load_pairs(DatasetStore(tmp_path), "train")
        assert pairs == [("A tea.", "Un thé."), ("No.", "Non.")]


def test_line_without_a_tab_is_reported(tmp_path):
    (tmp_path / "pairs").mkdir()
    (tmp_path / "pairs/europarl.tsv").write_text("Yes.\tOui.\nNo.\n")
    with pytest.raises(DataError, match="line 2"):
        EUROPARL.load_pairs(DatasetStore(tmp_path), "train")


@pytest.mark.parametrize(
    "french", ["J'ai 13 cafés.", "I have 12 coffees.", "J'ai 12 cafÃ©s.", "J'ai 12 cafés. " * 3]
)
def test_misaligned_pairs_are_rejected(french):
    assert is_plausible_translation("I have 12 coffees.", "J'ai 12 cafés.")
    assert not is_plausible_translation("I have 12 coffees.", french)


def test_pruned_vocabulary_has_no_unknown_token_and_maps_to_the_pretrained_one():
    sentences = [sentence for pair in load_phrases() for sentence in pair]
    proto = io.BytesIO()
    special_ids = {"pad_id": 0, "eos_id": PRETRAINED_EOS_ID, "unk_id": PRETRAINED_UNKNOWN_ID}
    SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=proto,
        vocab_size=300,
        bos_id=-1,
        minloglevel=2,
        **special_ids,
    )
    pretrained = SentencePieceProcessor(model_proto=proto.getvalue())
    pruned = SentencePieceProcessor(model_proto=prune_vocabulary(pretrained, sentences[:9], 400))
    assert len(pruned) == 400
    for text in ("Łódź, 東京 {x} 🙂", sentences[-1]):
        assert pruned.unk_id() not in pruned.encode(text)
        assert pruned.decode(pruned.encode(text)) == text
    pretrained_ids = map_to_pretrained_ids(pruned, pretrained)
    assert pretrained_ids[EOS_ID] == PRETRAINED_EOS_ID
    assert pretrained_ids[pruned.encode(sentences[0])].tolist() == pretrained.encode(sentences[0])
    with pytest.raises(InputError, match="vocabulary must be between"):
        prune_vocabulary(pretrained, sentences, 5000)


def test_custom_pairs_replace_the_mixture(synthetic_data_directory, tmp_path):
    recipe = RECIPE.with_custom_data(CustomData(synthetic_data_directory / "tatoeba/fra.txt"))
    assert not recipe.settings.teacher and recipe.settings.shortlist == recipe.settings.vocabulary
    data = recipe.with_smoke_test_settings().load_data(DatasetStore(tmp_path))
    assert len(data.train[0]) + 2 * len(data.validation[0]) == 800
    assert "Tatoeba" not in str(recipe.get_dataset_credits())


def test_epoch_has_everyday_pairs_twice_and_the_others_once():
    weights, ids = torch.tensor([0.0, EVERYDAY_WEIGHT, FORMAL_WEIGHT] * 20), torch.ones(60, 10)
    recipe = RECIPE.with_settings(batch_size=50)
    rows = torch.cat(recipe.create_batches((ids, ids, weights), torch.Generator()))
    assert rows.bincount().tolist() == [1, 2, 1] * 20
