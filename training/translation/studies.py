"""Studies that compare the four translators. Table and column names are a stored format."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sacrebleu import BLEU, CHRF

from zoo.tasks import Translator

from ..data.corpora import MULTI30K, TATOEBA, group_references, load_training_pairs
from ..reporting.study import Study, StudyContext, Table
from .copy_test_set import CopyExample, generate_copy_examples
from .eager import EagerSearchBackend, load_network
from .ensemble import Ensemble
from .metrics import compute_corpus_score

FORWARD, REVERSED, ATTENTION, TRANSFORMER = MODEL_NAMES = tuple(
    f"seq2seq-{variant}" for variant in ("forward", "reversed", "attention", "transformer")
)
TEST_CORPORA = TATOEBA, MULTI30K
TEST_DATA_LOADERS = [corpus.load_test_pairs for corpus in TEST_CORPORA]
ENSEMBLES = {"forward and reversed": (FORWARD, REVERSED), "all four": MODEL_NAMES}
# The longest 5 % of sentences form a bucket of their own, because the bottleneck affects them most.
LENGTH_QUANTILES = (0.2, 0.4, 0.6, 0.8, 0.95)
BOOTSTRAP_SAMPLE_COUNT = 1000
N_BEST_SIZE = 10
INPUT_PERTURBATIONS: dict[str, Callable[[str], str]] = {
    "as written": str,
    "lower case": str.lower,
    "capitals": str.upper,
    "no full stop": lambda sentence: sentence.removesuffix("."),
}

type Row = dict[str, object]


@dataclass(frozen=True)
class TestSet:
    """Source sentences, and all the references of each."""

    __test__ = False  # not a pytest test class

    name: str
    sources: list[str]
    references: list[list[str]]

    def compute_bleu(self, predictions: Sequence[str]) -> float:
        return compute_corpus_score(BLEU(), predictions, self.references)

    def compute_bleu_statistics(self, predictions: Sequence[str]) -> NDArray[np.int64]:
        """Return BLEU's sufficient statistics per sentence, (N, 10), to score any subset cheaply.

        The columns are 4 n-gram match counts, 4 n-gram totals, and the two lengths.
        """
        scorer = BLEU(effective_order=True)
        scores = map(scorer.sentence_score, predictions, self.references, strict=True)
        return np.array([[*s.counts, *s.totals, s.sys_len, s.ref_len] for s in scores])


def compute_bleu_from_statistics(statistics: NDArray[np.int64]) -> float:
    """Compute corpus BLEU from rows of `TestSet.compute_bleu_statistics`."""
    sums = statistics.sum(0).tolist()
    return float(BLEU.compute_bleu(sums[:4], sums[4:8], sums[8], sums[9], "exp").score)


def load_test_sets(context: StudyContext) -> Iterator[TestSet]:
    for corpus in TEST_CORPORA:
        references = group_references(corpus.load_test_pairs(context.store))
        yield TestSet(corpus.credit.name, list(references), list(references.values()))


def _bootstrap_reversal_gain(forward: NDArray[np.int64], reversed_: NDArray[np.int64]) -> Row:
    """Compute the BLEU gain and its 95 % paired bootstrap interval from sentence statistics."""
    sentence_count = len(forward)
    resamples = np.random.default_rng(0).integers(
        sentence_count, size=(BOOTSTRAP_SAMPLE_COUNT, sentence_count)
    )
    gains = [
        compute_bleu_from_statistics(reversed_[indices])
        - compute_bleu_from_statistics(forward[indices])
        for indices in resamples
    ]
    forward_bleu, reversed_bleu = map(compute_bleu_from_statistics, (forward, reversed_))
    low, high = np.percentile(gains, [2.5, 97.5])
    gain = reversed_bleu - forward_bleu
    return {
        "forward": forward_bleu,
        "reversed": reversed_bleu,
        "gain": gain,
        "low": low,
        "high": high,
    }


def measure_length_and_reversal(context: StudyContext) -> dict[str, Table]:
    """Measure BLEU by source length, and the gain from reversing the source."""
    models = {name: context.load_model(name, Translator) for name in MODEL_NAMES}
    length_rows: list[Row] = []
    reversal_rows: list[Row] = []
    for test_set in load_test_sets(context):
        statistics = {
            name: test_set.compute_bleu_statistics(model.translate(test_set.sources))
            for name, model in models.items()
        }
        word_counts = np.array([len(sentence.split()) for sentence in test_set.sources])
        buckets = np.searchsorted(np.quantile(word_counts, LENGTH_QUANTILES), word_counts)
        length_rows += [
            {
                "test": test_set.name,
                "model": name,
                "words": word_counts[in_bucket].mean(),
                "sentences": in_bucket.sum(),
                "bleu": compute_bleu_from_statistics(statistics[name][in_bucket]),
            }
            for name in MODEL_NAMES
            for in_bucket in (buckets == bucket for bucket in np.unique(buckets))
        ]
        gain = _bootstrap_reversal_gain(statistics[FORWARD], statistics[REVERSED])
        reversal_rows.append({"test": test_set.name, **gain})
    return {"lengths": length_rows, "reversal": reversal_rows}


def rerank_n_best(generator: Translator, reranker: Translator, source: str) -> dict[str, str]:
    """Select from the n-best list of `generator` by length-normalized log-probability.

    Returns:
        The best candidate under the scores of `generator` ("proposer"), of `reranker` ("judge"),
        and of their sum ("both").
    """
    hypotheses = generator.hypotheses(source, N_BEST_SIZE)
    candidates = [hypothesis.text for hypothesis in hypotheses]
    lengths = np.array([len(reranker.tokenizer.encode(text)) + 1 for text in candidates])  # and EOS
    generator_scores = np.array([hypothesis.log_prob for hypothesis in hypotheses])
    reranker_scores = reranker.score(source, candidates)
    scores: dict[str, np.ndarray] = {
        "proposer": generator_scores,
        "judge": reranker_scores,
        "both": generator_scores + reranker_scores,
    }
    return {name: candidates[int((score / lengths).argmax())] for name, score in scores.items()}


def measure_ensembling_and_reranking(context: StudyContext) -> dict[str, Table]:
    models = {name: context.load_model(name, Translator) for name in MODEL_NAMES}
    networks = {name: load_network(model) for name, model in models.items()}
    ensemble_rows: list[Row] = []
    reranking_rows: list[Row] = []
    for test_set in load_test_sets(context):
        single_bleu = {
            name: test_set.compute_bleu(model.translate(test_set.sources))
            for name, model in models.items()
        }
        for ensemble_name, member_names in ENSEMBLES.items():
            backend = EagerSearchBackend(Ensemble([networks[name] for name in member_names]))
            # All members share one tokenizer, so any member's card and files will do.
            ensemble = Translator(models[FORWARD].card, models[FORWARD].store, backend)
            best_member = max(member_names, key=single_bleu.__getitem__)
            ensemble_rows.append(
                {
                    "test": test_set.name,
                    "members": ensemble_name,
                    "best member": best_member,
                    "alone": single_bleu[best_member],
                    "together": test_set.compute_bleu(ensemble.translate(test_set.sources)),
                }
            )
        for name in (FORWARD, TRANSFORMER):
            selections = [
                rerank_n_best(models[name], models[REVERSED], source) for source in test_set.sources
            ]
            bleu_by_scorer = {
                scorer: test_set.compute_bleu([selection[scorer] for selection in selections])
                for scorer in selections[0]
            }
            reranking_rows.append({"test": test_set.name, "model": name, **bleu_by_scorer})
    return {"ensembles": ensemble_rows, "rerankings": reranking_rows}


def _measure_copy_accuracy(model: Translator, examples: list[CopyExample]) -> Iterator[Row]:
    """Yield, for each kind of entity, the percentage that appears unchanged in the translation."""
    translations = model.translate(example.sentence for example in examples)
    is_copied: dict[str, list[bool]] = {example.kind: [] for example in examples}
    for example, translation in zip(examples, translations, strict=True):
        pattern = rf"(?<!\w){re.escape(example.entity).replace(r'\.', '[.,]')}(?![.,]?\w)"
        is_copied[example.kind].append(bool(re.search(pattern, translation)))
    for kind, outcomes in is_copied.items():
        yield {"kind": kind, "sentences": len(outcomes), "copied (%)": 100 * np.mean(outcomes)}


def measure_robustness(context: StudyContext) -> dict[str, Table]:
    """Measure chrF under input perturbations, entity copying, and agreement of the two formats."""
    train_pairs = load_training_pairs(context.store, (TATOEBA, MULTI30K))
    train_words = set(re.findall(r"\w+", " ".join(text for pair in train_pairs for text in pair)))
    copy_examples = [
        example
        for example in generate_copy_examples()
        if example.kind == "numbers" or example.entity not in train_words
    ]
    perturbation_rows: list[Row] = []
    copying_rows: list[Row] = []
    format_rows: list[Row] = []
    for name in MODEL_NAMES:
        onnx_model = context.load_model(name, Translator)
        torchscript_model = context.load_model(name, Translator, "torchscript")
        for test_set in load_test_sets(context):
            key: Row = {"model": name, "test": test_set.name}
            predictions = {
                perturbation: onnx_model.translate(map(perturb, test_set.sources))
                for perturbation, perturb in INPUT_PERTURBATIONS.items()
            }
            chrf = CHRF(lowercase=True)
            chrf_scores = {
                perturbation: compute_corpus_score(chrf, translations, test_set.references)
                for perturbation, translations in predictions.items()
            }
            perturbation_rows.append({**key, **chrf_scores})
            onnx_outputs = predictions["as written"]
            torchscript_outputs = torchscript_model.translate(test_set.sources)
            is_identical = list(map(str.__eq__, onnx_outputs, torchscript_outputs, strict=True))
            format_rows.append(
                {
                    **key,
                    "ONNX": test_set.compute_bleu(onnx_outputs),
                    "TorchScript": test_set.compute_bleu(torchscript_outputs),
                    "identical (%)": 100 * np.mean(is_identical),
                }
            )
        copying_rows += [
            {"model": name, **row} for row in _measure_copy_accuracy(onnx_model, copy_examples)
        ]
    return {"typing": perturbation_rows, "copying": copying_rows, "formats": format_rows}


STUDIES = [
    Study(
        "bottleneck",
        "Cased BLEU on the test sets, by source length in words. The gain from reversal has a 95 % "
        f"confidence interval from {BOOTSTRAP_SAMPLE_COUNT:,} paired bootstrap samples of the test "
        "sentences. Each model was trained once, so the interval excludes variance across seeds.",
        measure_length_and_reversal,
        model_names=MODEL_NAMES,
        data_loaders=TEST_DATA_LOADERS,
    ),
    Study(
        "second-opinions",
        "Cased BLEU on the test sets. An ensemble averages its members' probabilities inside one "
        f"beam search. In reranking, one model generates a {N_BEST_SIZE}-best list, and the "
        "reversed LSTM rescores it by mean log-probability per token. Nothing is tuned.",
        measure_ensembling_and_reranking,
        model_names=MODEL_NAMES,
        data_loaders=TEST_DATA_LOADERS,
    ),
    Study(
        "real-input",
        "Case-insensitive chrF on the test sets, with perturbed case and punctuation. The "
        "percentage of short sentences in which a name or a number is copied unchanged: the names "
        "are real, and occur in no training pair. Cased BLEU of each export format.",
        measure_robustness,
        model_names=MODEL_NAMES,
        data_loaders=TEST_DATA_LOADERS,
    ),
]
