"""Links on slides and in talk files must keep opening the same view with the same values.

A record of released/urls.jsonl describes the controls that `/<path>?<query>` shows:

    defaults   the value of each URL parameter when the URL omits it
    options    the values that a selection parameter accepts
    ranges     the minimum, maximum and step of a numeric parameter
    example    other values, which are valid together

Values are URL text. They are ids, independent of the labels that the page displays.
"""

import pytest

from dashboard.formatting import escape_markdown
from dashboard.presentation.deck import load_slides, read_deck
from dashboard.routes import PAGES
from tests.support.app import get_parameters, run_app
from tests.support.released import RELEASED_DIRECTORY, read_released_records

RECORDS = read_released_records("urls")
VIEWS = {(page.path, view.id): view for page in PAGES for view in page.views}
# Deliberate changes, each with an upgrade step in the changelog. The old values are still accepted.
CHANGED_DEFAULTS = {
    f"translation/{view_id}": {"model": "seq2seq-large"}
    for view_id in ("Translate", "The beam", "A file")
}


def format_record_id(record):
    return "/".join([record["path"], *record["query"].values()])


def format_url_value(value):
    if isinstance(value, list):
        return [format_url_value(element) for element in value]
    return str(value).lower() if isinstance(value, bool) else str(value)


def assert_shows_view(app, path, view_id):
    assert app.subheader[0].value == escape_markdown(VIEWS[path, view_id].title)


def assert_url_sets_controls(record, parameters):
    app = run_app(record["path"], **record["query"] | parameters)
    assert_shows_view(app, record["path"], record["query"]["view"])
    controls = get_parameters(app)
    assert {key: format_url_value(controls[key].value) for key in parameters} == parameters


@pytest.mark.parametrize("record", RECORDS, ids=format_record_id)
def test_view_keeps_released_defaults_and_accepted_values(record):
    app = run_app(record["path"], **record["query"])
    assert_shows_view(app, record["path"], record["query"]["view"])
    assert not app.error, [error.value for error in app.error]

    controls = get_parameters(app)
    defaults = record["defaults"] | CHANGED_DEFAULTS.get(format_record_id(record), {})
    for key, expected in defaults.items():
        actual = format_url_value(controls[key].value)
        if isinstance(expected, list):  # a multiple selection also selects new models
            assert set(actual) >= set(expected), key
        else:
            assert actual == expected, key

    for key, options in record["options"].items():
        assert set(format_url_value(controls[key].domain.options)) >= set(options), key

    for key, (minimum, maximum, step) in record["ranges"].items():
        [slider] = (widget for widget in app.slider if widget.key.startswith(f"{key} "))
        assert slider.min <= minimum and slider.max >= maximum, key
        for offset in (minimum - slider.min, step):  # every released value is still on the grid
            assert offset / slider.step == pytest.approx(round(offset / slider.step)), key


@pytest.mark.parametrize("record", [r for r in RECORDS if r["example"]], ids=format_record_id)
def test_url_parameters_set_the_controls(record):
    assert_url_sets_controls(record, record["example"])


@pytest.mark.release
@pytest.mark.parametrize("record", [r for r in RECORDS if r["options"]], ids=format_record_id)
def test_every_released_option_sets_its_control(record):
    for key, options in record["options"].items():
        if isinstance(record["defaults"][key], list):
            continue  # the accepted values of a multiple selection can depend on other controls
        for option in options:
            assert_url_sets_controls(record, {key: option})


def test_url_without_view_parameter_opens_the_released_view():
    first_records = {record["path"]: record for record in reversed(RECORDS)}
    default_view_ids = {page.path: page.default_view.id for page in PAGES}
    for path, record in first_records.items():
        assert default_view_ids[path] == record["query"]["view"]


@pytest.mark.parametrize(
    ("value", "backend"), [("ONNX Runtime", "onnx"), ("TorchScript", "torchscript")]
)
def test_backend_parameter(value, backend):
    assert run_app("landscape", backend=value).session_state["backend"] == backend


def test_present_parameter():
    assert run_app("landscape").caption
    assert not run_app("landscape", present="view").caption
    app = run_app("home", present="2", take="1")
    assert app.subheader[0].value == escape_markdown(load_slides()[1].title)


def test_released_talk_file_refers_to_existing_views():
    slides = read_deck(RELEASED_DIRECTORY / "talk.md")
    assert len(slides) == 16
    pages = {page.path: page for page in PAGES}
    for slide in slides:
        [view_id] = slide.query_params.get("view", [pages[slide.page_path].default_view.id])
        assert (slide.page_path, view_id) in VIEWS
        assert slide.title and slide.notes
