"""The loader of `--from` for a table of sentence pairs."""

import hashlib

from zoo.errors import InputError
from zoo.io.pairs import parse_pairs
from zoo.io.text import decode_text

from .corpora import Corpus, SentencePair, SplitName, normalize_for_deduplication
from .custom import MIN_EXAMPLES, CustomData, compute_holdout_size
from .store import DataError, DatasetStore


def load_parallel_corpus(custom_data: CustomData) -> Corpus:
    """Load a TSV or CSV file of source and target sentences.

    It is split by source sentence, so all the translations of a sentence are in one split.
    """
    path = custom_data.path
    if path.is_dir() or not path.exists():
        raise DataError(f"{path} is not a file. This recipe needs a TSV or CSV of sentence pairs.")
    try:
        text = decode_text(path.read_bytes(), custom_data.encoding)
        pairs, summary = parse_pairs(text, custom_data.columns, custom_data.has_header)
    except InputError as error:
        raise DataError(f"{path}: {error}") from None
    sources = sorted(
        {normalize_for_deduplication(source) for source, _ in pairs},
        key=lambda source: hashlib.sha256(source.encode()).digest(),
    )
    if len(sources) < MIN_EXAMPLES:
        problem = f"{path} has {len(sources)} distinct sentences, and needs {MIN_EXAMPLES}."
        raise DataError(" ".join([problem, *summary]))
    holdout_size = compute_holdout_size(len(sources))
    holdout_splits = ["test"] * holdout_size + ["validation"] * holdout_size
    split_by_source = dict(zip(sources, holdout_splits, strict=False))
    splits: dict[str, list[SentencePair]] = {"train": [], "validation": [], "test": []}
    for pair in pairs:
        splits[split_by_source.get(normalize_for_deduplication(pair[0]), "train")].append(pair)
    sizes = ", ".join(f"{len(split_pairs):,} {name}" for name, split_pairs in splits.items())
    custom_data.report_summary([f"Read {len(pairs):,} pairs from {path}: {sizes}.", *summary])

    def load_pairs(store: DatasetStore, split: SplitName) -> list[SentencePair]:
        return splits[split][: store.max_rows]

    return Corpus(custom_data.credit, load_pairs, "Held-out sources, all references")
