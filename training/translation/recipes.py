"""English-to-French translation recipes, trained on Tatoeba and Multi30k."""

import math
from dataclasses import dataclass, replace
from typing import Self, get_args

import torch
from sacrebleu import BLEU
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from zoo.artifacts.card import DatasetInfo, Metric
from zoo.networks.translation.base import EncoderDecoder
from zoo.tasks.translator import MAX_TOKENS, TOKENIZER_FILE, Translator
from zoo.text.tokens import PAD_ID, pad_sequences

from ..data.corpora import (
    MULTI30K,
    NEWS,
    TATOEBA,
    Corpus,
    SentencePair,
    SplitName,
    load_training_pairs,
)
from ..data.custom import CustomData
from ..data.custom_pairs import load_parallel_corpus
from ..data.store import DataError, DatasetStore
from ..engine import Data, Export, Pretrained, Recipe, Step, TensorColumns, create_muon_and_adam
from .augmentation import TextAugmenter
from .beam_search import BeamSearch
from .export import build_translator_export, quantize_search_entries
from .loss import compute_token_cross_entropy, trim_padding
from .metrics import evaluate_translator
from .settings import LSTMSettings, TransformerSettings, TranslationSettings
from .tokenizer import load_or_train_tokenizer

MAX_PUBLIC_PAIR_LENGTH = 64  # tokens per side. Longer public pairs are rare and slow to train on.
MAX_FINE_TUNING_EPOCHS = 8  # on a small table, the validation loss rises after about ten
CHARACTERS_PER_TOKEN = 4  # approximate
FULL_SOFTMAX_START = 0.93  # training progress at which the sampled softmax ends
COPY_EXAMPLES_START = 1 / 3  # training progress at which synthetic copy examples begin
BLEU_SAMPLE_COUNT = 800  # validation pairs that are decoded greedily for the learning curve
BLEU_BATCH_SIZE = 100


def validate_pair_lengths(
    tokenizer: SentencePieceProcessor, corpus: Corpus, store: DatasetStore
) -> None:
    """Raise `DataError` if a pair of `corpus` has more than `MAX_TOKENS` tokens on one side."""
    long_pairs = [
        pair
        for split in get_args(SplitName)
        for pair in corpus.load_pairs(store, split)
        if max(len(tokenizer.encode(text)) for text in pair) >= MAX_TOKENS
    ]
    if long_pairs:
        raise DataError(
            f"The pair that starts {long_pairs[0][0][:40]!r} has more than {MAX_TOKENS} tokens "
            f"on one side, as do {len(long_pairs) - 1} others. Split or remove them."
        )


def _encode_pairs(
    tokenizer: SentencePieceProcessor, pairs: list[SentencePair], max_length: int
) -> TensorColumns:
    """Return padded source and target ids, without the pairs that exceed `max_length` tokens."""
    encoded_pairs = ([tokenizer.encode(text, add_eos=True) for text in pair] for pair in pairs)
    short_pairs = (pair for pair in encoded_pairs if max(map(len, pair)) <= max_length)
    return tuple(torch.from_numpy(pad_sequences(ids)) for ids in zip(*short_pairs, strict=True))


@dataclass(frozen=True)
class TranslationRecipe(Recipe[TranslationSettings, EncoderDecoder, Translator]):
    """Trains any `EncoderDecoder`. The settings class selects the architecture.

    The training columns are source and target ids. If `drill_share` is positive, the source and
    target ids of synthetic copy examples follow as two more columns.
    """

    custom_corpus: Corpus | None = None

    task = "translation"
    max_grad_norm = 1.0

    @property
    def corpora(self) -> tuple[Corpus, ...]:
        if self.custom_corpus:
            return (self.custom_corpus,)
        return (TATOEBA, MULTI30K) if self.settings.multi30k else (TATOEBA,)

    def get_summary(self) -> str:
        architecture = self.settings.describe_network()
        if self.custom_corpus:
            return f"{architecture} that translates like {self.custom_corpus.credit.name}."
        return f"{architecture} that translates everyday English into French."

    def get_limitations(self) -> str:
        return (
            f"It translates one sentence of up to {MAX_TOKENS} tokens at a time. Rare words, long "
            "sentences and out-of-domain text are often mistranslated, with no warning."
        )

    def get_dataset_credits(self) -> tuple[DatasetInfo, ...]:
        return tuple(corpus.credit for corpus in self.corpora)

    def with_custom_data(self, custom_data: CustomData) -> Self:
        corpus = load_parallel_corpus(custom_data)
        pairs = corpus.load_pairs(DatasetStore(), "train")
        character_count = sum(max(map(len, pair)) for pair in pairs)
        batches_per_epoch = character_count // (CHARACTERS_PER_TOKEN * self.settings.batch_size)
        return replace(self, custom_corpus=corpus).with_min_steps(batches_per_epoch)

    def with_initial_model(self, model: Pretrained) -> Self:
        epochs = min(self.settings.epochs, MAX_FINE_TUNING_EPOCHS)
        return super().with_initial_model(model).with_settings(epochs=epochs)

    def load_data(self, store: DatasetStore) -> Data:
        train_pairs = load_training_pairs(store, self.corpora)
        if self.initial_model:  # its embeddings belong to its own vocabulary
            tokenizer_proto = self.initial_model.store.read(TOKENIZER_FILE)
        else:
            tokenizer_proto = load_or_train_tokenizer(train_pairs, self.settings.vocabulary)
        tokenizer = SentencePieceProcessor(model_proto=tokenizer_proto)
        if self.custom_corpus:
            validate_pair_lengths(tokenizer, self.custom_corpus, store)
        max_length = MAX_TOKENS if self.custom_corpus else MAX_PUBLIC_PAIR_LENGTH

        validation_pairs = [
            pair for corpus in self.corpora for pair in corpus.load_pairs(store, "validation")
        ]
        # Multi30k is much smaller than Tatoeba, so it is oversampled: twice in each epoch.
        oversampled_pairs = (
            load_training_pairs(store, self.corpora, MULTI30K) if MULTI30K in self.corpora else []
        )
        augmenter = TextAugmenter(train_pairs, seed=0, is_english_french=not self.custom_corpus)
        augmented_pairs = augmenter.augment_pairs(train_pairs + oversampled_pairs)
        train = _encode_pairs(tokenizer, augmented_pairs, max_length)
        if self.settings.drill_share:
            row_count = len(train[0])
            copy_pairs = augmenter.generate_copy_pairs(train_pairs, row_count)
            copy_columns = _encode_pairs(tokenizer, copy_pairs, max_length)
            train += tuple(column[torch.arange(row_count) % len(column)] for column in copy_columns)
        validation = _encode_pairs(tokenizer, validation_pairs, max_length)
        return Data(train, validation, files={TOKENIZER_FILE: tokenizer_proto})

    def build_network(self) -> EncoderDecoder:
        return self.settings.build_network()

    def create_optimizers(self, network: EncoderDecoder) -> list[torch.optim.Optimizer]:
        hidden_modules = [child for child in network.children() if child is not network.embedding]
        return create_muon_and_adam(
            network,
            hidden_modules,
            self.settings.learning_rate,
            self.settings.adam_rate,
            self.settings.weight_decay,
        )

    def create_batches(self, columns: TensorColumns, generator: torch.Generator) -> list[Tensor]:
        return bucket_by_length(columns, self.settings.batch_size, generator)

    def compute_loss(
        self, network: EncoderDecoder, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        softmax_generator = step.generator if step.progress < FULL_SOFTMAX_START else None
        sub_batches = [batch[:2]]
        # Every row has a copy example and few are used, so the network rarely sees one twice.
        copy_count = math.ceil(self.settings.drill_share * len(batch[0]))
        if copy_count and step.progress > COPY_EXAMPLES_START:
            sub_batches.append((batch[2][:copy_count], batch[3][:copy_count]))
        label_smoothing = self.settings.get_label_smoothing()
        with self.settings.enable_dropout(network, step.generator):
            token_losses = [
                compute_token_cross_entropy(
                    network, source, target, softmax_generator, label_smoothing
                )
                for source, target in sub_batches
            ]
        return {"loss": torch.cat(token_losses).mean()}

    def run_validation(self, network: EncoderDecoder, data: Data, step: Step) -> dict[str, Tensor]:
        return validate_translator(network, data, self.settings.batch_size, step.generator)

    def build_export(self, network: EncoderDecoder) -> Export:
        return build_translator_export(network)

    def quantize_export(self, export: Export, network: EncoderDecoder, data: Data) -> Export:
        return quantize_search_entries(export, network, data)

    def validate_test_data(self, store: DatasetStore) -> None:
        if not self.custom_corpus:
            NEWS.load_pairs(store, "test")

    def evaluate_export(self, model: Translator, store: DatasetStore) -> list[Metric]:
        corpora = self.corpora if self.custom_corpus else (*self.corpora, NEWS)
        return [
            metric for corpus in corpora for metric in evaluate_translator(model, corpus, store)
        ]

    def with_smoke_test_settings(self) -> Self:
        recipe = super().with_smoke_test_settings()
        return recipe.with_settings(vocabulary=400, width=32, **self.settings.smoke_test_overrides)


def bucket_by_length(
    columns: TensorColumns, batch_size: int, generator: torch.Generator
) -> list[Tensor]:
    """Bucket pairs by length into shuffled batches of about `batch_size` tokens."""
    lengths = torch.maximum(*((column != PAD_ID).sum(1).cpu() for column in columns[:2]))
    order = (lengths + torch.rand(len(lengths), generator=generator).double()).argsort()
    batch_indices = (lengths[order].cumsum(0) - 1) // batch_size
    batches = order.split(batch_indices.unique_consecutive(return_counts=True)[1].tolist())
    return [batches[i] for i in torch.randperm(len(batches), generator=generator)]


def validate_translator(
    network: EncoderDecoder, data: Data, batch_size: int, generator: torch.Generator
) -> dict[str, Tensor]:
    """Return the loss in nats per token, the perplexity and the greedy BLEU."""
    source, target = data.validation
    token_losses = [
        compute_token_cross_entropy(network, source[indices], target[indices])
        for indices in bucket_by_length(data.validation, batch_size, generator)
    ]
    loss = torch.cat(token_losses).mean()
    return {
        "validation_loss": loss,
        "validation_perplexity": loss.exp(),
        "validation_bleu": torch.tensor(_compute_greedy_bleu(network, data, generator)),
    }


def _compute_greedy_bleu(network: EncoderDecoder, data: Data, generator: torch.Generator) -> float:
    """Compute corpus BLEU of greedy decoding on `BLEU_SAMPLE_COUNT` validation pairs."""
    source, target = data.validation
    tokenizer = SentencePieceProcessor(model_proto=data.files[TOKENIZER_FILE])
    sample_indices = torch.randperm(len(source), generator=generator)[:BLEU_SAMPLE_COUNT]
    lengths = (source[sample_indices] != PAD_ID).sum(1)
    sample_indices = sample_indices[lengths.argsort(stable=True).cpu()]
    predicted_ids = [
        hypotheses[0].tolist()
        for indices in sample_indices.split(BLEU_BATCH_SIZE)
        for hypotheses in BeamSearch(network)(trim_padding(source[indices]), torch.tensor(1)).tokens
    ]
    predictions = tokenizer.decode(predicted_ids)
    references = tokenizer.decode(target[sample_indices].tolist())
    return BLEU(force=True).corpus_score(predictions, [references]).score


RECIPES = [
    TranslationRecipe("seq2seq-forward", LSTMSettings(reverse=False)),
    TranslationRecipe("seq2seq-reversed", LSTMSettings(reverse=True)),
    TranslationRecipe("seq2seq-attention", LSTMSettings(reverse=True, attention=True)),
    TranslationRecipe("seq2seq-transformer", TransformerSettings()),
]
