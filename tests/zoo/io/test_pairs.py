import csv

import pandas as pd
import pytest

from tests.support.custom_data import PAIRS, encode_csv
from tests.support.paths import TABLES_DIRECTORY
from zoo import InputError
from zoo.io.pairs import parse_pairs
from zoo.io.text import decode_text

FRAME = pd.DataFrame(PAIRS)
REVERSED_PAIRS = [pair[::-1] for pair in PAIRS]
DIALECTS = {
    "csv": encode_csv(PAIRS),
    "unescaped tsv": "".join(f"{source}\t{target}\n" for source, target in PAIRS).encode(),
    "swapped": encode_csv([("targetText", "sourceText"), *REVERSED_PAIRS]),
    "one role": encode_csv([("Translation", "English"), *REVERSED_PAIRS]),
    "excel": encode_csv([("English", "German"), *PAIRS, ("", "")], "utf-8-sig"),
    "semicolons": b"sep=;\r\n" + encode_csv([(*pair, "") for pair in PAIRS], delimiter=";"),
    "utf-16": encode_csv(PAIRS, "utf-16", delimiter="\t"),
    "quoted": encode_csv(PAIRS, quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "multiline": encode_csv([(a.replace(", ", ",\n"), f" {b}") for a, b in PAIRS]),
    "multiline tsv": encode_csv([(a.replace(", ", ",\n"), b) for a, b in PAIRS], delimiter="\t"),
    "titles": encode_csv([("My phrases",), ("Saved", "Monday"), (), ("en", "de"), *PAIRS]),
    "unknown header": encode_csv([("Satz", "Übersetzung"), *PAIRS]),
    "repeated header": encode_csv([("en", "de"), *PAIRS[:9], ("en", "de"), *PAIRS[9:]]),
    "pandas": FRAME.to_csv().encode(),
    "pandas without index": FRAME.to_csv(index=False).encode(),
    "pandas without header": FRAME.to_csv(header=False).encode(),
    "r": encode_csv([("V1", "V2"), *((n, *pair) for n, pair in enumerate(PAIRS, 1))]),
    "metadata": encode_csv([("en", "source", "de"), *((a, a.upper(), b) for a, b in PAIRS)]),
    "tatoeba": encode_csv([(7 * n, a, 9 * n, b) for n, (a, b) in enumerate(PAIRS)], delimiter="\t"),
}


def parse_content(content, **options):
    return parse_pairs(decode_text(content), **options)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_pairs(dialect):
    assert parse_content(DIALECTS[dialect]).pairs == PAIRS


@pytest.mark.parametrize(
    "name", ["header-unknown.csv", "manythings.tsv", "pandas-index.csv", "target-first.csv"]
)
def test_sample_file_is_read_whole_and_in_the_right_direction(name):
    content = (TABLES_DIRECTORY / f"pairs-{name}").read_bytes()
    pairs = parse_content(content).pairs
    assert pairs[0] == ("Good morning.", "Bonjour.")
    assert len(pairs) == len(content.splitlines()) - ("manythings" not in name)


def test_quotation_marks_in_an_unescaped_tsv_stay_in_their_rows():
    pairs = [('"Go on.', '"Continue.'), ("Stop.", "Arrête."), ('Now."', 'Maintenant."')]
    assert parse_pairs("\n".join(map("\t".join, pairs))).pairs == pairs


def test_columns_and_header_can_be_chosen():
    content = encode_csv([("a", "b", "c"), *((a, b, b.upper()) for a, b in PAIRS)])
    with pytest.raises(InputError, match=r"--columns 1,2.*column 3 \(c\)"):
        parse_content(content)
    assert parse_content(content, columns=("B", "1")).pairs == REVERSED_PAIRS
    assert parse_content(content, columns=("1", "2"), has_header=False).pairs[0] == ("a", "b")
    assert parse_content(encode_csv(PAIRS), has_header=True).pairs == PAIRS[1:]
    with pytest.raises(InputError, match="'d' does not identify"):
        parse_content(content, columns=("a", "d"))


def test_summary_accounts_for_every_line_and_column():
    assert parse_pairs("Phrases\nid,fr,en\n1,Oui.,Yes.\n2,Non.,\n").summary == [
        "Translating column 2 (fr) into column 3 (en), as in 'Oui.' -> 'Yes.'.",
        "Line 2 is the header.",
        "Skipped 1 row above the data: line 1.",
        "Skipped 1 row with an empty source or target: line 4.",
        "Ignored column 1 (id).",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((TABLES_DIRECTORY / "pairs-open-quote.csv").read_bytes(), "Line 13 has a quotation"),
        (b'Yes.,Oui.\nGo.,"Va.\nNo.,Non.\nHi.,Salut."\n', "Line 2 has a quotation"),
        (encode_csv(PAIRS, "cp1252"), "Line 1 is not UTF-8"),
        (encode_csv([*PAIRS, ("a", "b", "c")]), "Line 31 has 3 values"),
        (encode_csv([*((*pair, "") for pair in PAIRS), "abc"]), "Line 31 has a value in column 3"),
        (b"One column.\nOnly.\n", "Expected a source column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_table_error_names_the_line(content, message):
    with pytest.raises(InputError, match=message):
        parse_content(content)
