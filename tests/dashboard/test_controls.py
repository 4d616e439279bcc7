"""Controls display labels, and read and write ids in the URL."""

import pytest
from streamlit.testing.v1 import AppTest

from dashboard.url_values import Boolean, Choice, Range, Subset

SCRIPT = """
import streamlit as st
from dashboard import controls, view_state
from dashboard.view import Page, View

view_state.load_url("page")
view_state.select_view(Page("page", "", (View("view", "", "", print),)), "")
options = {"a": "Alpha", "b": "Beta", "c": "Gamma"}
st.text(controls.render_selectbox("One", "one", options, "b"))
st.text(controls.render_multiselect("Many", "many", options, ["a", "missing"]))
st.text(controls.render_pills("Pills", "pills", options))
st.button("Assign", on_click=view_state.update_parameters, args=({"one": "c"},))
view_state.save_url(is_complete=True)
"""


def run_script(**query_parameters):
    app = AppTest.from_string(SCRIPT, default_timeout=60)
    app.query_params.update(query_parameters)
    assert not app.run().exception
    return app


def get_results(app):
    return [text.value for text in app.text]


def test_defaults_are_ids_and_options_are_labels():
    app = run_script()
    assert get_results(app) == ["b", "['a']", "['a', 'b', 'c']"]
    assert app.selectbox[0].options == ["Alpha", "Beta", "Gamma"]


def test_url_accepts_ids_and_not_labels():
    app = run_script(one="c", many=["b", "c"], pills="a")
    assert get_results(app) == ["c", "['b', 'c']", "['a']"]
    assert get_results(run_script(one="Gamma"))[0] == "b"


def test_selecting_a_label_writes_its_id_to_the_url_unless_it_is_the_default():
    app = run_script(unknown="1").selectbox[0].select("a").run()
    assert get_results(app)[0] == "a"
    assert app.query_params == {"one": "a"}
    assert app.selectbox[0].select("b").run().query_params == {}


def test_empty_selection_is_stored_in_the_url():
    app = run_script().multiselect[0].set_value([]).run()
    assert get_results(run_script(**app.query_params))[1] == "[]"


def test_click_handler_updates_the_widget_and_the_url():
    app = run_script().button[0].click().run()
    assert app.selectbox[0].value == app.query_params["one"] == "c"


def test_edit_survives_a_second_edit_that_was_sent_with_the_previous_url():
    app = run_script().selectbox[0].select("a").run()
    app.query_params.clear()
    app.multiselect[0].set_value(["c"]).run()
    assert app.query_params == {"one": "a", "many": "c"}


@pytest.mark.parametrize(
    ("domain", "texts", "expected"),
    [
        (Range(0, 9, 1), ["3.0"], 3),
        (Range(0, 9, 1), ["0.45"], None),
        (Range(0, 9, 1), ["10"], None),
        (Range(0.0, 2.0, 0.1), ["1"], 1.0),
        (Range(0.0, 2.0, 0.1), ["nan"], None),
        (Choice([0.0, 0.5]), ["0"], 0.0),
        (Choice(["1", "2"]), ["1", "2"], "2"),
        (Subset([20, 32]), ["32", "7", "32"], [32]),
        (Subset([20, 32]), ["7"], None),
        (Boolean(), ["False"], False),
    ],
)
def test_domain_parses_url_texts(domain, texts, expected):
    assert repr(domain.parse_values(texts)) == repr(expected)
