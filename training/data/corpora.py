"""English-French parallel corpora: Tatoeba, Multi30k and WMT'14."""

import gzip
import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from zoo.artifacts.card import DatasetInfo

from .downloads import download_url, download_wmt_sentences
from .store import DataError, DatasetStore

SplitName = Literal["train", "validation", "test"]
SentencePair = tuple[str, str]
"""A source sentence and its translation."""

TATOEBA_URL = "https://www.manythings.org/anki/fra-eng.zip"
MULTI30K_REVISION = "a3d2e0d26b56f3846f66a952536ffed4e401d05a"
MULTI30K_URL = (
    f"https://raw.githubusercontent.com/multi30k/dataset/{MULTI30K_REVISION}/data/task1/raw"
)
MULTI30K_FILES = {"train": "train", "validation": "val", "test": "test_2016_flickr"}
# Of each .gz file, as torchtext listed them. Tatoeba has no checksum, as it is updated.
MULTI30K_MD5 = {
    "train.en": "0065d13af80720a55ca8153d126e6627",
    "train.fr": "6cb767741dcad3931f966fefbc05203f",
    "val.en": "2b69aa9253948ac9f67e94917272dd40",
    "val.fr": "93fc564584b7e5ba410c761ea5a1c682",
    "test_2016_flickr.en": "ff2c0fcb4893a13bd73414306bc250ae",
    "test_2016_flickr.fr": "08dc7cd4a662f31718412de95ca9bfe3",
}


@dataclass(frozen=True)
class Corpus:
    """A parallel corpus.

    Attributes:
        credit: The authors and the terms, for the card.
        load_pairs: Returns the pairs of one split.
        test_description: How a metric names the test split.
    """

    credit: DatasetInfo
    load_pairs: Callable[[DatasetStore, SplitName], list[SentencePair]]
    test_description: str

    def load_test_pairs(self, store: DatasetStore) -> list[SentencePair]:
        return self.load_pairs(store, "test")


def normalize_for_deduplication(sentence: str) -> str:
    """Keep only case-folded letters and digits, so that "Go!" and "go." are duplicates."""
    return re.sub(r"\W", "", sentence.casefold())


def load_tatoeba(store: DatasetStore, split: SplitName) -> list[SentencePair]:
    """Split by a hash of the English, so all the translations of a sentence are in one split."""

    def download_pairs() -> bytes:
        return zipfile.ZipFile(io.BytesIO(download_url(TATOEBA_URL))).read("fra.txt")

    path = store.fetch_file("tatoeba/fra.txt", download_pairs, f"fra.txt from {TATOEBA_URL}")
    pairs = []
    for line_number, line in enumerate(read_lines(path), 1):
        english, tab, remainder = line.partition("\t")
        if line.strip() and not tab:
            raise DataError(f"{path}, line {line_number}: expected English, a tab, then French.")
        bucket = zlib.crc32(normalize_for_deduplication(english).encode()) % 100
        if line.strip() and split == {0: "test", 1: "validation"}.get(bucket, "train"):
            pairs.append((english, remainder.partition("\t")[0]))  # column 3 is the attribution
    return pairs[: store.max_rows]


def load_multi30k(store: DatasetStore, split: SplitName) -> list[SentencePair]:
    def load_sentences(language: str) -> list[str]:
        name = f"{MULTI30K_FILES[split]}.{language}"
        url = f"{MULTI30K_URL}/{name}.gz"

        def download_sentences() -> bytes:
            return gzip.decompress(download_url(url, MULTI30K_MD5[name])).rstrip() + b"\n"

        return read_lines(
            store.fetch_file(f"multi30k/{name}", download_sentences, f"{url}, unpacked,")
        )

    return _load_aligned_pairs(load_sentences, f"Multi30k's {split} files", store)


def load_news(store: DatasetStore, split: SplitName) -> list[SentencePair]:
    """Load newstest2014, the test set of Sutskever et al. 2014. The other splits are empty."""

    def load_sentences(language: str) -> list[str]:
        def download_sentences() -> bytes:
            english, french = download_wmt_sentences("wmt14/full")
            return "".join(
                f"{line}\n" for line in (english if language == "en" else french)
            ).encode()

        name = f"wmt14/newstest2014.{language}"
        description = f"the {language} side of sacreBLEU's wmt14/full"
        return read_lines(store.fetch_file(name, download_sentences, description))

    return _load_aligned_pairs(load_sentences, "The news files", store) if split == "test" else []


TATOEBA = Corpus(
    DatasetInfo(
        "Tatoeba",
        "The contributors of tatoeba.org, through manythings.org/anki",
        "CC BY 2.0: credit tatoeba.org.",
    ),
    load_tatoeba,
    "Held-out English, all references",
)
MULTI30K = Corpus(
    DatasetInfo(
        "Multi30k",
        "Elliott, Frank, Sima'an and Specia 2016; "
        "Elliott, Frank, Barrault, Bougares and Specia 2017",
        "For non-commercial use only, and so are weights trained on it.",
    ),
    load_multi30k,
    "test2016",
)
NEWS = Corpus(
    DatasetInfo("WMT'14 news", "Bojar et al. 2014", "Used only to test."), load_news, "newstest2014"
)


def load_training_pairs(
    store: DatasetStore, corpora: tuple[Corpus, ...], only: Corpus | None = None
) -> list[SentencePair]:
    """Return the training pairs whose source is in no validation or test split of `corpora`.

    The pairs come from `only` if it is set, and otherwise from all of `corpora`.
    """
    holdout_splits: tuple[SplitName, ...] = ("validation", "test")
    holdout_sources = {
        normalize_for_deduplication(source)
        for corpus in corpora
        for split in holdout_splits
        for source, _ in corpus.load_pairs(store, split)
    }
    return [
        pair
        for corpus in ((only,) if only else corpora)
        for pair in corpus.load_pairs(store, "train")
        if normalize_for_deduplication(pair[0]) not in holdout_sources
    ]


def group_references(pairs: list[SentencePair]) -> dict[str, list[str]]:
    """Map each source sentence to all its reference translations."""
    references = defaultdict(list)
    for source, target in pairs:
        references[source].append(target)
    return references


def _load_aligned_pairs(
    load_sentences: Callable[[str], list[str]], description: str, store: DatasetStore
) -> list[SentencePair]:
    english, french = load_sentences("en"), load_sentences("fr")
    if len(english) != len(french):
        raise DataError(
            f"{description} in {store.directory} have {len(english)} English lines and "
            f"{len(french)} French ones. Delete them to download them again."
        )
    return list(zip(english, french, strict=True))[: store.max_rows]


def read_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\n").split("\n")
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text ({error}). Save it as UTF-8.") from error
