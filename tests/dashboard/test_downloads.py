import io

import pandas as pd

from dashboard.downloads import encode_csv


def test_csv_escapes_formulas_and_drops_display_columns():
    columns = {"text": ["=1+1", "-été", "a=b"], "score": [-1.5, 2, 3]}
    content = encode_csv({"1": pd.DataFrame(columns).assign(url="data:", color="red")})
    expected = columns | {"text": ["'=1+1", "'-été", "a=b"]}
    assert pd.read_csv(io.BytesIO(content)).to_dict("list") == expected
