"""Recorded studies, loaded once for all sessions."""

import pandas as pd

import zoo
from zoo.studies import StudyResult

from .caching import cache_resource


@cache_resource
def load_study(name: str) -> StudyResult:
    return zoo.load_study(name)


@cache_resource
def load_study_table(name: str, table: str) -> pd.DataFrame:
    """Return `table` of study `name`. Sessions share the DataFrame: copy it before modifying it."""
    return load_study(name).table(table)
