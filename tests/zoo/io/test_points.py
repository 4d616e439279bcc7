import io

import numpy as np
import pandas as pd
import pytest

from tests.support.paths import TABLES_DIRECTORY
from zoo import InputError
from zoo.io.points import parse_point_table, select_points

EXPECTED_POINTS = [[-1.5, 2000.0], [0.25, 3.0]]


def read_points(content, has_header=None, **options):
    return select_points(parse_point_table(content, has_header), **options)


def read_sample(name):
    return (TABLES_DIRECTORY / f"points-{name}").read_bytes()


def encode_with_numpy(**options):
    np.savetxt(buffer := io.BytesIO(), EXPECTED_POINTS, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        b"-1.5,2000\n0.25,3",
        b"\xef\xbb\xbfx,y\r\n-1.5,2000\r\n0.25,3\r\n\r\n",
        b"Prices,\nY,X\neuros,cm\n2000,-1.5\n3,0.25\n",
        b"x,y\r-1.5,2000\r0.25,3\r",
        b'"size, cm","y"\n"-1.5","2,000"\n".25", "3"\n',
        b"sep=;\r\nL\xe4nge;H\xf6he\r\n-1,5;2.000\r\n0,25;3\r\n;\r\n",
        b'x,y\n"-1,5",2000\n"0,25",3\n',
        b",x,y,\n,-1.5,2E+03,\n,,,\n,0.25,3,\n",
        "x\ty\r\n−1,5\t2\u202f000\r\n0,25\t3\r\n".encode("utf-16"),
        "－１．５,２０００\n０．２５,３\n".encode(),
        b"Age,2024\n-1.5,2000\n0.25,3\n",
        b"-1.5, 2000\n0.25, 3\n",
        b"  -1,5   2000\n   0,25     3\n",
        b"name,y,weight,x\na,2000,7,-1.5\nb,3,8,0.25\n",
        b'-1.5%,"$2,000.00"\n0.25%,$3.00\n',
        "(1,5 €);2 000 kg\n0,25 €;3 kg\n".encode(),
        "-1,5 €;2000\n0,25 €;3\n".encode("cp1252"),
        b"x,y\n-1.5,2000\n7,\nnan,4\n8,#N/A\n0.25,3\nTotal,2003\n",
        encode_with_numpy(),
        encode_with_numpy(header="Measured on a bench\nx y", footer="the end of the data"),
        encode_with_numpy(header="x,y", delimiter=",", fmt="%.3f"),
        pd.DataFrame(EXPECTED_POINTS).to_csv().encode(),
        pd.DataFrame(EXPECTED_POINTS).to_csv(index=False).encode(),
        pd.DataFrame(EXPECTED_POINTS).to_csv(header=False).encode(),
        pd.DataFrame(EXPECTED_POINTS, [9, 4], ["a", "b"]).to_csv().encode(),
    ],
)
def test_every_dialect_gives_the_same_points(content):
    assert read_points(content).values.tolist() == EXPECTED_POINTS


def test_summary_counts_the_skipped_rows():
    assert read_points(b"Title\na,b\n1%,2\n3%,\n5%,6\nTotal,8\n").summary == [
        "Read 2 points: x is column 1 (a) in %, and y is column 2 (b).",
        "Line 2 is the header.",
        "Skipped 1 row above the data: line 1.",
        "Skipped 1 row with a missing value: line 4.",
        "Skipped 1 row with text for a number: line 6.",
    ]


def test_first_row_of_0_and_1_is_a_point_only_if_the_series_continues_it():
    content = read_sample("pandas-default-header.csv")
    assert read_points(content).values.tolist() == [[10.5, 20], [12.5, 30]]
    assert read_points(content, has_header=False).values[0].tolist() == [0, 1]
    assert read_points(b"0,1\n0.5,2\n1,4\n").values[0].tolist() == [0, 1]


def test_columns_and_decimal_separator_can_be_chosen():
    assert read_points(b"1,5,7\n3,4,8\n", columns=(2, 0)).values.tolist() == [[7, 1], [8, 3]]
    content = read_sample("quoted-decimal-comma.csv")
    assert read_points(content, decimal_separator=",").values[0].tolist() == [1.25, 2.5]
    assert read_points(content, decimal_separator=".").values[0].tolist() == [1250, 2500]


def test_iso_dates_become_unix_seconds():
    content = b"day,v\n1970-01-02,1.5\n1970-01-02 00:00:01.5,2\n"
    assert read_points(content).values.tolist() == [[86400, 1.5], [86401.5, 2]]


@pytest.mark.parametrize(
    "date_format",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%m/%d/%y", "%d-%b-%y", "%d %B %Y"),
        *('"%b %d, %Y"', "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"),
    ],
)
def test_spreadsheet_dates_become_unix_seconds(date_format):
    dates = pd.to_datetime(["2024-03-05", "2024-03-27"], utc=True)
    content = "day,v\n" + "".join(f"{date.strftime(date_format)},7\n" for date in dates)
    assert read_points(content.encode()).values.tolist() == [[d.timestamp(), 7] for d in dates]


def test_numbers_with_group_separators_are_not_dates():
    assert read_points(b"1.000.000;1\n12.010.200;2\n").values[:, 0].tolist() == [1e6, 12_010_200]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "0 numeric columns"),
        (b"01/02/2024,1\n02/02/2024,2\n", "1 numeric column.*2024-01-31"),
        (b"x,y\n1,2\n", "1 rows"),
        (b"x,y\n1,2\n3,4,5\n", "Line 3 has 3 values"),
        (b"1.5;2\n3,5;4\n", "Line 2: '3,5'"),
        (b"5 kg,1\n300 g,2\n", "Line 2 has the unit 'g'"),
        (b"10%,1\n0.2,2\n", "one unit"),
        (b"1,2\n1e999,4\n", "smaller than"),
        (b"1,250;2\n3;4\n", "ambiguous"),
        (read_sample("quoted-decimal-comma.csv"), "Line 2: 1,250 is ambiguous"),
        (b"PK\x03\x04\x14\x00\x06\x00", "not a text file"),
        (b"1,2\n" * 100_001, "100,001 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_file_raises_input_error(content, message):
    with pytest.raises(InputError, match=message):
        read_points(content)
