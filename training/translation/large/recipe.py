"""The recipe of seq2seq-large."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

import torch
from msgspec import Meta
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from zoo.artifacts.card import DatasetInfo, Metric
from zoo.errors import InputError
from zoo.networks.translation.t5 import T5
from zoo.tasks.translator import MAX_BEAM, MAX_TOKENS, TOKENIZER_FILE, Translator
from zoo.text.tokens import PAD_ID

from ...data.corpora import MULTI30K, NEWS, TATOEBA, Corpus, SplitName
from ...data.custom import CustomData
from ...data.custom_pairs import load_parallel_corpus
from ...data.large_corpora import LARGE_CORPORA
from ...data.store import DatasetStore
from ...engine import (
    Data,
    Export,
    PositiveFloat,
    PositiveInt,
    Recipe,
    Settings,
    Step,
    TensorColumns,
)
from ..export import build_translator_export
from ..loss import compute_token_cross_entropy
from ..metrics import evaluate_translator
from ..recipes import bucket_by_length, validate_pair_lengths, validate_translator
from ..tokenizer import load_or_train_tokenizer
from .data import (
    WeightedPair,
    encode_weighted_pairs,
    load_training_mixture,
    oversample_everyday_pairs,
)
from .distillation import compute_distillation_loss, load_teacher
from .export import quantize_all_entries
from .phrases import PHRASES_CREDIT
from .pretrained import load_pretrained_t5
from .vocabulary import load_pretrained_tokenizer, map_to_pretrained_ids, prune_vocabulary

EMBEDDING_LR_MULTIPLIER = 0.3  # most tokens are too rare to relearn
CUDA_LENGTH_MULTIPLE = 8  # tensor cores need aligned attention matrices
T5_CREDIT = "Google; Raffel et al. 2020, huggingface.co/google-t5"
T5_TERMS = "Apache License 2.0."


class T5Settings(Settings, frozen=True, kw_only=True):
    epochs: PositiveInt = 2
    batch_size: PositiveInt = 16384  # tokens, counted on the longer side of each pair
    learning_rate: PositiveFloat = 0.004  # relative to each tensor's root mean square
    reports: PositiveInt = 8
    # Hugging Face Hub ids or directories. "" gives random weights, or no distillation.
    pretrained: str = "google-t5/t5-small"
    teacher: str = "google-t5/t5-base"
    large_corpora: bool = True  # False trains on Tatoeba and the phrases alone
    vocabulary: PositiveInt = 22016
    shortlist: Annotated[int, Meta(ge=MAX_BEAM)] = 10240  # tokens that the search always scores
    width: PositiveInt = 512
    heads: PositiveInt = 8
    encoder_layers: PositiveInt = 6
    decoder_layers: PositiveInt = 4

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError(f"width must be a multiple of heads ({self.heads}), not {self.width}")
        if self.teacher and not self.pretrained:
            raise ValueError("teacher needs pretrained, whose vocabulary it shares")


@dataclass(frozen=True)
class T5Recipe(Recipe[T5Settings, T5, Translator]):
    """Fine-tunes a pruned T5. The training columns are source ids, target ids, teacher weights."""

    custom_corpus: Corpus | None = None

    task = "translation"
    max_grad_norm = 1.0

    @property
    def corpora(self) -> tuple[Corpus, ...]:
        """The corpora that are trained and validated on."""
        if self.custom_corpus:
            return (self.custom_corpus,)
        return (TATOEBA, *LARGE_CORPORA) if self.settings.large_corpora else (TATOEBA,)

    @property
    def test_corpora(self) -> tuple[Corpus, ...]:
        return (self.custom_corpus,) if self.custom_corpus else (TATOEBA, MULTI30K, NEWS)

    def get_summary(self) -> str:
        if self.custom_corpus:
            return f"A pruned T5 that translates like {self.custom_corpus.credit.name}."
        return "A pruned and fine-tuned T5 that translates everyday English and news into French."

    def get_limitations(self) -> str:
        return (
            f"It translates one sentence of up to {MAX_TOKENS} tokens at a time, with no context. "
            "Rare words and idioms can be mistranslated, with no warning."
        )

    def get_dataset_credits(self) -> tuple[DatasetInfo, ...]:
        roles = {"Starting weights": self.settings.pretrained, "Teacher": self.settings.teacher}
        checkpoints = [
            DatasetInfo(f"{role}: {Path(name).name}", T5_CREDIT, T5_TERMS)
            for role, name in roles.items()
            if name
        ]
        phrases = () if self.custom_corpus else (PHRASES_CREDIT,)
        return (*checkpoints, *(corpus.credit for corpus in self.corpora), *phrases)

    def with_custom_data(self, custom_data: CustomData) -> Self:
        """Train on those pairs alone. They are too few for a shortlist or for large batches."""
        return replace(self, custom_corpus=load_parallel_corpus(custom_data)).with_settings(
            teacher="", shortlist=self.settings.vocabulary, batch_size=600, learning_rate=0.002
        )

    def load_data(self, store: DatasetStore) -> Data:
        def load_unweighted_pairs(split: SplitName) -> list[WeightedPair]:
            return [(*pair, 0.0) for c in self.corpora for pair in c.load_pairs(store, split)]

        if self.custom_corpus:
            pairs = load_unweighted_pairs("train")
        else:
            pairs = load_training_mixture(store, self.settings.large_corpora)
        tokenizer_proto = self._create_tokenizer(pairs)
        tokenizer = SentencePieceProcessor(model_proto=tokenizer_proto)
        if self.custom_corpus:
            validate_pair_lengths(tokenizer, self.custom_corpus, store)
        source, target, _ = encode_weighted_pairs(tokenizer, load_unweighted_pairs("validation"))
        return Data(
            encode_weighted_pairs(tokenizer, pairs),
            (source.long(), target.long()),
            files={TOKENIZER_FILE: tokenizer_proto},
        )

    def _create_tokenizer(self, pairs: list[WeightedPair]) -> bytes:
        if self.initial_model:  # its embeddings belong to its own vocabulary
            return self.initial_model.store.read(TOKENIZER_FILE)
        if not self.settings.pretrained:
            return load_or_train_tokenizer([pair[:2] for pair in pairs], self.settings.vocabulary)
        pretrained = load_pretrained_tokenizer(self.settings.pretrained)
        sentences = (sentence for pair in pairs for sentence in pair[:2])
        return prune_vocabulary(pretrained, sentences, self.settings.vocabulary)

    def build_network(self) -> T5:
        settings = self.settings
        layer_counts = settings.encoder_layers, settings.decoder_layers
        return T5(settings.vocabulary, settings.width, settings.heads, *layer_counts)

    def init_weights(self, network: T5, data: Data) -> None:
        repository = self.settings.pretrained
        if not repository:
            return
        tokenizer = SentencePieceProcessor(model_proto=data.files[TOKENIZER_FILE])
        ids = map_to_pretrained_ids(tokenizer, load_pretrained_tokenizer(repository))
        state = load_pretrained_t5(repository, self.settings.decoder_layers).state_dict()
        embedding = state["embedding.weight"][ids]
        # Bytes start near the padding token, which T5 never predicts. Noise tells them apart.
        is_byte = torch.tensor([tokenizer.is_byte(index) for index in range(len(ids))])
        noise = 0.3 * embedding.std() * torch.randn_like(embedding[is_byte])
        embedding[is_byte] = embedding[PAD_ID] + noise
        state |= {"embedding.weight": embedding, "pretrained_ids": ids}
        try:
            network.load_state_dict(state)
        except RuntimeError as error:
            raise InputError(
                f"width, heads and encoder_layers must match the config.json of {repository}."
            ) from error

    def compile_network(self, network: T5) -> None:
        for layer in (*network.encoder, *network.decoder):
            layer.compile(dynamic=True)

    def create_optimizers(self, network: T5) -> list[torch.optim.Optimizer]:
        """Adam with Adafactor's relative step size, since T5's tensors differ widely in scale."""
        groups = []
        for parameter in network.parameters():
            scale = max(0.02, float(parameter.detach().square().mean().sqrt()))
            if parameter is network.embedding.weight:
                scale *= EMBEDDING_LR_MULTIPLIER
            # Tensors of similar scale share a group, which is one fused kernel.
            groups.append((2 ** (round(2 * math.log2(scale)) / 2), parameter))
        param_groups = [
            {
                "params": [parameter for other, parameter in groups if other == scale],
                "lr": self.settings.learning_rate * scale,
            }
            for scale in sorted({scale for scale, _ in groups})
        ]
        return [torch.optim.Adam(param_groups, betas=(0.9, 0.98), eps=1e-9, fused=True)]

    def create_batches(self, columns: TensorColumns, generator: torch.Generator) -> list[Tensor]:
        rows = oversample_everyday_pairs(columns)
        sample = tuple(column[rows] for column in columns)
        return [
            rows[batch] for batch in bucket_by_length(sample, self.settings.batch_size, generator)
        ]

    def compute_loss(self, network: T5, batch: TensorColumns, step: Step) -> dict[str, Tensor]:
        source, target = (_trim_to_multiple(ids.long()) for ids in batch[:2])
        if not self.settings.teacher:
            return {"loss": compute_token_cross_entropy(network, source, target).mean()}
        teacher = load_teacher(self.settings.teacher)
        return {"loss": compute_distillation_loss(network, teacher, source, target, batch[2])}

    def run_validation(self, network: T5, data: Data, step: Step) -> dict[str, Tensor]:
        return validate_translator(network, data, self.settings.batch_size, step.generator)

    def build_export(self, network: T5) -> Export:
        return build_translator_export(network)

    def quantize_export(self, export: Export, network: T5, data: Data) -> Export:
        return quantize_all_entries(export, network, data, self.settings.shortlist)

    def evaluate_export(self, model: Translator, store: DatasetStore) -> list[Metric]:
        return [
            metric
            for corpus in self.test_corpora
            for metric in evaluate_translator(model, corpus, store)
        ]

    def validate_test_data(self, store: DatasetStore) -> None:
        for corpus in self.test_corpora:
            corpus.load_pairs(store, "test")

    def with_smoke_test_settings(self) -> Self:
        """A tiny network with random weights, so that no weights or large corpora are needed."""
        size = {"vocabulary": 400, "width": 32, "encoder_layers": 1, "decoder_layers": 2}
        recipe = super().with_smoke_test_settings().with_settings(teacher="", large_corpora=False)
        if self.initial_model:  # its architecture is fixed
            return recipe
        return recipe.with_settings(pretrained="", heads=2, batch_size=2400, shortlist=200, **size)


def _trim_to_multiple(tokens: Tensor) -> Tensor:
    length = int((tokens != PAD_ID).sum(1).max())
    multiple = CUDA_LENGTH_MULTIPLE if tokens.is_cuda else 1
    return tokens[:, : multiple * math.ceil(length / multiple)].contiguous()


RECIPE = T5Recipe("seq2seq-large", T5Settings())
