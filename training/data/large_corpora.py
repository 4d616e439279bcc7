"""The larger English-French corpora: OPUS-100, Europarl and the news of WMT 2008 to 2012."""

import io
import re
import tarfile
import zlib
from collections.abc import Callable, Iterable

from zoo.artifacts.card import DatasetInfo

from .corpora import (
    Corpus,
    SentencePair,
    SplitName,
    normalize_for_deduplication,
    read_lines,
)
from .downloads import download_url, download_wmt_sentences, read_archive_lines
from .store import DataError, DatasetStore

OPUS100_URL = "https://object.pouta.csc.fi/OPUS-100/v1.0/opus-100-corpus-en-fr-v1.0.tar.gz"
# From the opus100 metadata of Hugging Face's datasets library.
OPUS100_SHA256 = "c5521d61d7a158bcdebdd590c86b6e26e7d434cb1e02ca12681f8f82ed998c2d"
EUROPARL_URL = "https://www.statmt.org/europarl/v7/fr-en.tgz"
EUROPARL_SHA256 = "80f5d52113e23bfe51f890569ed69d2a1348127bca0894d07d1d23e0d0fac1e9"
NEWS_DEVELOPMENT_SETS = ("wmt08", "wmt09", "wmt10", "wmt11", "wmt12")
NEWS_VALIDATION_PERCENT = 6
COPY_NOTE = (
    "The project's figures come from a copy ({}) that was not compared with the official "
    "download, so a rerun gives slightly different ones."
)


def load_opus100(store: DatasetStore, split: SplitName) -> list[SentencePair]:
    if split != "train":
        return []
    return _load_pair_file(
        store,
        "opus100",
        OPUS100_URL,
        lambda: _download_archive(OPUS100_URL, "en-fr-train", OPUS100_SHA256),
    )[: store.max_rows]


def load_europarl(store: DatasetStore, split: SplitName) -> list[SentencePair]:
    if split != "train":
        return []
    return _load_pair_file(
        store,
        "europarl",
        EUROPARL_URL,
        lambda: _download_archive(EUROPARL_URL, "v7.fr-en", EUROPARL_SHA256),
    )[: store.max_rows]


def load_development_news(store: DatasetStore, split: SplitName) -> list[SentencePair]:
    """Split newstest2008 to newstest2012 into training and validation by a hash of the English."""

    def download_pairs() -> Iterable[SentencePair]:
        for name in NEWS_DEVELOPMENT_SETS:
            yield from zip(*download_wmt_sentences(name), strict=True)

    def get_split(english: str) -> SplitName:
        bucket = zlib.crc32(normalize_for_deduplication(english).encode()) % 100
        return "validation" if bucket < NEWS_VALIDATION_PERCENT else "train"

    pairs = _load_pair_file(
        store, "newstest2008-2012", "sacreBLEU's wmt08 to wmt12", download_pairs
    )
    return [pair for pair in pairs if get_split(pair[0]) == split][: store.max_rows]


OPUS100 = Corpus(
    DatasetInfo(
        "OPUS-100",
        "Zhang, Williams, Titov and Sennrich 2020, sampled from OPUS (Tiedemann 2012)",
        "The terms of each OPUS source apply. Treat it as non-commercial. "
        + COPY_NOTE.format("931,000 deduplicated pairs"),
    ),
    load_opus100,
    "None",
)
EUROPARL = Corpus(
    DatasetInfo(
        "Europarl v7",
        "Koehn 2005, from the proceedings of the European Parliament",
        "Its author knows of no copyright restriction, and asks to be cited. "
        + COPY_NOTE.format("387,000 of the 2 million pairs, in another alignment"),
    ),
    load_europarl,
    "None",
)
DEVELOPMENT_NEWS = Corpus(
    DatasetInfo(
        "WMT news, 2008 to 2012",
        "The organizers of the Workshop on Statistical Machine Translation",
        "Free for research; other uses need the consent of the original owners. "
        + COPY_NOTE.format("13,071 pairs"),
    ),
    load_development_news,
    "None",
)
LARGE_CORPORA = OPUS100, EUROPARL, DEVELOPMENT_NEWS


def is_plausible_translation(english: str, french: str) -> bool:
    """Reject the most common errors of automatically aligned text."""
    letter_count = len(re.sub(r"[\W\d]+", "", english))
    return (
        0.7 * len(english) - 8 <= len(french) <= 1.7 * len(english) + 8
        and letter_count >= 0.5 * len(english) > 0
        and english.casefold() != french.casefold()
        and sorted(re.findall(r"\d", english)) == sorted(re.findall(r"\d", french))
        and not re.search(r"Ã|â€|\ufffd|&\w+;|\b(the|and|of|with|you)\b", french)
    )


def _download_archive(url: str, stem: str, checksum: str) -> Iterable[SentencePair]:
    """Pair the lines of the members of a tar archive whose names end in `stem`.en and `stem`.fr."""
    with tarfile.open(fileobj=io.BytesIO(download_url(url, checksum))) as archive:
        english, french = (read_archive_lines(archive, f"{stem}.{side}") for side in ("en", "fr"))
    return zip(english, french, strict=True)


def _load_pair_file(
    store: DatasetStore, name: str, origin: str, download: Callable[[], Iterable[SentencePair]]
) -> list[SentencePair]:
    def download_table() -> bytes:
        rows = ("\t".join(side.replace("\t", " ") for side in pair) for pair in download())
        return "\n".join(rows).encode()

    description = f"the pairs of {origin}, as English, a tab and French on each line,"
    path = store.fetch_file(f"pairs/{name}.tsv", download_table, description)
    pairs = []
    for line_number, line in enumerate(read_lines(path), 1):
        english, tab, french = line.partition("\t")
        if not tab:
            raise DataError(f"{path}, line {line_number}: expected English, a tab, then French.")
        pairs.append((english, french))
    return pairs
