"""Summaries of the translators' recorded results."""

from types import SimpleNamespace

import pandas as pd
import pytest

import zoo
from zoo.analysis.translation.evaluation import (
    collect_learning_curves,
    collect_test_scores,
    compute_alignment_spans,
    read_reversal_gains,
    summarize_bleu_by_length,
    summarize_combination_gains,
)


def test_bleu_change_is_longest_minus_shortest_bucket_of_one_test_set():
    rows = [("A", "m", 20, 30.0), ("A", "m", 4, 50.0), ("A", "m", 9, 60.0), ("B", "m", 30, 1.0)]
    lengths = pd.DataFrame(rows, columns=["test", "model", "words", "bleu"])
    result = summarize_bleu_by_length(SimpleNamespace(table={"lengths": lengths}.get), "A")
    assert len(result.table) == 3
    assert result.bleu_changes == {"m": -20}


def test_reversal_gain_is_the_bleu_difference_and_inside_its_interval():
    gains = read_reversal_gains(zoo.load_study("bottleneck"))
    assert gains.keys() == {"Tatoeba", "Multi30k"}
    for gain in gains.values():
        assert gain.gain == pytest.approx(gain.reversed_bleu - gain.forward_bleu, abs=0.01)
        assert gain.interval[0] < gain.gain < gain.interval[1]


def test_reversal_keeps_the_mean_time_lag_and_reduces_the_minimum():
    forward, reversed_ = (
        [end - start for start, end in compute_alignment_spans(4, reverse)]
        for reverse in (False, True)
    )
    assert forward == [5, 5, 5, 5]
    assert reversed_ == [2, 4, 6, 8]


def test_learning_curves_omit_the_untrained_step():
    model = zoo.load("seq2seq-forward")
    curves, history = collect_learning_curves([model]), model.history()
    assert curves.table["step"].tolist() == [record["step"] for record in history[1:]]
    assert curves.final_perplexities == {"seq2seq-forward": history[-1]["validation_perplexity"]}


def test_combination_gains_are_relative_to_the_single_model():
    study = zoo.load_study("second-opinions")
    result = summarize_combination_gains(study, "Multi30k")
    for changes, table_name, difference in (
        (result.ensembles, "ensembles", "together - alone"),
        (result.rerankings, "rerankings", "both - proposer"),
    ):
        expected = study.table(table_name).query("test == 'Multi30k'").eval(difference)
        assert [change.gain for change in changes] == pytest.approx(expected.tolist())


def test_scores_are_read_from_the_cards():
    card = zoo.read_card("seq2seq-transformer")
    expected = card.get_metric("chrF, Tatoeba").value
    assert collect_test_scores({"best": card}, "chrF", "Tatoeba") == {"best": expected}
