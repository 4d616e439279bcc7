"""Which values of a slide's controls are precomputed, and what is recorded for each."""

import json

import numpy as np
import pandas as pd
import pytest

from dashboard.presentation.deck import parse_deck
from dashboard.slides.control_values import list_alternatives
from dashboard.slides.elements import ResourcePool, render_markdown
from dashboard.slides.recording import record_slide
from dashboard.url_values import Boolean, Choice, Range, Subset, Text
from dashboard.view_state import Parameter


def record_link(link, max_variants):
    [slide] = parse_deck(f"## Title\n{link}".encode())
    return record_slide(slide, max_variants)


def list_settings(variant):
    return [setting for node in variant["controls"] for setting in node.get("settings", ())]


@pytest.mark.parametrize(
    ("key", "domain", "value", "expected"),
    [
        ("on", Boolean(), True, "false"),
        ("model", Choice("abc"), "b", "a c"),
        ("model", Choice(range(13)), 0, ""),
        ("text", Text(), "Hello", ""),
        ("seed", Range(0, 9, None), 0, ""),
        ("beam", Range(1, 4, None), 2, "1 3 4"),
        ("noise", Range(0.1, 0.4, 0.1), 0.2, "0.1 0.3 0.4"),
        ("x", Range(-1.0, 1.0, 0.05), 0.0, "-1.0 -0.75 -0.5 -0.25 0.25 0.5 0.75 1.0"),
        ("layers", Subset("ab"), ["b", "a"], "a b"),
        ("blocks", Subset(range(5)), [1], "0,1  1,2 1,3 1,4"),
    ],
)
def test_alternatives_of_a_control(key, domain, value, expected):
    alternatives = list_alternatives(key, Parameter(domain, value, value))
    assert " ".join(map(",".join, alternatives)) == expected


@pytest.mark.parametrize(("max_variants", "variant_count"), [(9, 1), (10, 10)])
def test_control_is_precomputed_wholly_or_not_at_all(max_variants, variant_count):
    """The slider is sampled at nine values besides its own, and the selection has ten losses."""
    assert len(record_link("/energy", max_variants)["variants"]) == variant_count


def test_combinations_are_precomputed_if_they_all_fit():
    variants = record_link("/flows?view=Layer+by+layer", max_variants=32)["variants"]
    rows = pd.DataFrame({s["key"]: s["text"] for s in list_settings(v)} for v in variants)
    assert (rows.nunique() > 1).sum() == 2
    assert len(rows.drop_duplicates()) == len(rows) == rows.nunique().prod()


def test_equal_tables_are_stored_once_as_valid_json():
    table = pd.DataFrame({"x": np.float32([0.1, 1e-20, np.inf]), "y": ["é", None, ""]}, [3, 5, 9])
    pool = ResourcePool()
    assert pool.add_tables({"first": table, "second": table.copy()}) == {"first": 0, "second": 0}
    [content] = pool.list_values()
    assert json.loads(bytes(content)) == {"x": [0.1, 1e-20, None], "y": ["é", None, ""]}


def test_html_in_markdown_stays_text():
    assert render_markdown("**a** <img src=x>") == "<p><strong>a</strong> &lt;img src=x&gt;</p>\n"
