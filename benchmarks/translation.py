"""python -m benchmarks.translation

Times `translate` of the four small models through `zoo`, from text to text, against the same
weights and beam search in eager PyTorch. The sentences are from the validation splits, so the data
sets are downloaded on first use.
"""

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import batched

import torch

import zoo
from training.data.corpora import MULTI30K, TATOEBA, Corpus, SplitName, group_references
from training.data.store import DatasetStore
from training.reporting.markdown import format_markdown_table
from training.translation.beam_search import BeamSearch
from training.translation.eager import load_network
from training.translation.recipes import RECIPES
from zoo.tasks import Translator
from zoo.tasks.translator import DEFAULT_BEAM
from zoo.text.segmentation import split_sentences
from zoo.text.tokens import Tokenizer, pad_sequences

from .measurement import format_milliseconds, measure_median_seconds

type TranslateFunction = Callable[[list[str]], list[str]]

SENTENCE_COUNT = 1000
LATENCY_SENTENCE_COUNT = 20
BATCH_SIZE = 32
HEADERS = ("Model", "Sentences", "ONNX (ms)", "Eager PyTorch (ms)", "Speedup")


def sample_sentences(*corpora: Corpus, split: SplitName = "validation") -> list[str]:
    """Return `SENTENCE_COUNT` distinct English sentences, the same on every call."""
    pairs = [pair for corpus in corpora for pair in corpus.load_pairs(DatasetStore(), split)]
    sentences = [text for text in group_references(pairs) if len(split_sentences(text)) == 1]
    return random.Random(0).sample(sentences, SENTENCE_COUNT)


def translate_eager(search: BeamSearch, tokenizer: Tokenizer, sentences: list[str]) -> list[str]:
    """Translate in batches of similar length. The results are in order of source length."""
    sequences = sorted(tokenizer.encode(sentences, add_eos=True), key=len)
    translations = []
    for batch in batched(sequences, BATCH_SIZE, strict=False):
        output = search(torch.from_numpy(pad_sequences(batch)), torch.tensor(DEFAULT_BEAM))
        translations += [tokenizer.decode(tokens) for tokens in output.tokens[:, 0].tolist()]
    return translations


def measure_translation(translate: TranslateFunction, sentences: list[str]) -> dict[int, float]:
    """Return the seconds of one call by its sentence count: one sentence, and all of them."""
    subset = sentences[:LATENCY_SENTENCE_COUNT]
    subset_seconds = measure_median_seconds(lambda: [translate([sentence]) for sentence in subset])
    return {
        1: subset_seconds / len(subset),
        len(sentences): measure_median_seconds(translate, sentences),
    }


def benchmark_translator(name: str, sentences: list[str]) -> Iterator[list[object]]:
    model = zoo.load(name, task=Translator)
    network, tokenizer = load_network(model), model.tokenizer
    onnx_seconds = measure_translation(model.translate, sentences)
    translate = partial(translate_eager, BeamSearch(network), tokenizer)
    for count, seconds in measure_translation(translate, sentences).items():
        yield [f"`{name}`", f"{count:,}", *format_comparison(onnx_seconds[count], seconds)]


def format_comparison(onnx_seconds: float, baseline_seconds: float) -> list[str]:
    """Return both times in milliseconds, and the speedup."""
    times = map(format_milliseconds, (onnx_seconds, baseline_seconds))
    return [*times, f"{baseline_seconds / onnx_seconds:.1f}"]


@torch.inference_mode()
def main() -> None:
    sentences = sample_sentences(TATOEBA, MULTI30K)
    names = [recipe.name for recipe in RECIPES]
    rows = [row for name in names for row in benchmark_translator(name, sentences)]
    print(format_markdown_table(HEADERS, rows))


if __name__ == "__main__":
    main()
