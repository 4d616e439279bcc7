"""python -m benchmarks.translation_engines [MODEL ...] [--root DIRECTORY] [--sentences N]

Times `translate` through `zoo`, from text to text, against CTranslate2 with the same weights in
int8, the same beam and the same cores. The data sets are downloaded on first use.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

import zoo
from training.data.corpora import MULTI30K, TATOEBA
from training.data.large_corpora import DEVELOPMENT_NEWS
from training.reporting.markdown import format_markdown_table
from zoo.networks.translation.t5 import T5
from zoo.networks.translation.transformer import Transformer
from zoo.runtime.threads import get_thread_count
from zoo.tasks import Translator
from zoo.tasks.translator import DEFAULT_BEAM

from .ctranslate2_reference import convert_to_ctranslate2
from .translation import (
    BATCH_SIZE,
    LATENCY_SENTENCE_COUNT,
    SENTENCE_COUNT,
    TranslateFunction,
    format_comparison,
    sample_sentences,
)

MODEL_NAMES = "seq2seq-large", "seq2seq-transformer"
WARM_UP_SENTENCE_COUNT = 8
HEADERS = ("Model", "Text", "Sentences", "ONNX (ms)", "CTranslate2 (ms)", "Speedup")


def translate_ctranslate2(translator: Any, tokenizer: Any, sentences: list[str]) -> list[str]:
    pieces = [tokenizer.encode(text, out_type=str, add_eos=True) for text in sentences]
    results = translator.translate_batch(pieces, max_batch_size=BATCH_SIZE, beam_size=DEFAULT_BEAM)
    return [tokenizer.decode(result.hypotheses[0]) for result in results]


def measure_mean_seconds(translate: TranslateFunction, calls: list[list[str]]) -> float:
    """Return the mean duration of `calls`, after a warm-up. They take too long to repeat."""
    translate(calls[0][:WARM_UP_SENTENCE_COUNT])
    start_time = time.perf_counter()
    for sentences in calls:
        translate(sentences)
    return (time.perf_counter() - start_time) / len(calls)


def benchmark_translator(
    name: str, root: str | None, sentence_count: int
) -> Iterator[list[object]]:
    model, network = zoo.load(name, root=root, task=Translator), zoo.load_network(name, root)
    if not isinstance(network, T5 | Transformer):
        raise SystemExit(f"CTranslate2 has no equivalent of {name}.")
    sentences_by_text = {"Short: Tatoeba": sample_sentences(TATOEBA)}
    if isinstance(network, T5):  # the validation split has too few sentences
        sentences_by_text["Long: news"] = sample_sentences(DEVELOPMENT_NEWS, split="train")
    else:  # on news it repeats itself, which would time the two length limits
        sentences_by_text["Long: captions"] = sample_sentences(MULTI30K)
    core_count = get_thread_count()
    for text, sentences in sentences_by_text.items():
        single_calls = [[sentence] for sentence in sentences[:LATENCY_SENTENCE_COUNT]]
        for calls, worker_count in ((single_calls, 1), ([sentences[:sentence_count]], core_count)):
            onnx_seconds = measure_mean_seconds(model.translate_lines, calls)
            translator = convert_to_ctranslate2(
                network, model.tokenizer, worker_count, core_count // worker_count
            )
            seconds = measure_mean_seconds(
                partial(translate_ctranslate2, translator, model.tokenizer), calls
            )
            del translator  # its threads would slow the next measurement
            yield [
                f"`{name}`",
                text,
                f"{len(calls[0]):,}",
                *format_comparison(onnx_seconds, seconds),
            ]


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.translation_engines")
    parser.add_argument("names", nargs="*", metavar="MODEL")
    parser.add_argument("--root", help="a zoo directory; default: the bundled models")
    parser.add_argument(
        "--sentences", type=int, default=SENTENCE_COUNT, metavar="N", help="in the batched call"
    )
    options = parser.parse_args()
    if not 1 <= options.sentences <= SENTENCE_COUNT:
        parser.error(f"--sentences must be from 1 to {SENTENCE_COUNT}, not {options.sentences}")
    rows = [
        row
        for name in options.names or MODEL_NAMES
        for row in benchmark_translator(name, options.root, options.sentences)
    ]
    print(format_markdown_table(HEADERS, rows))


if __name__ == "__main__":
    main()
