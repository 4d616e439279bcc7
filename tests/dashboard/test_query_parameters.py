"""Every view with invalid and extreme values in its URL."""

from itertools import cycle

import pytest

from dashboard.routes import PAGES
from dashboard.url_values import Boolean, Choice, Range, Subset, Text
from tests.support.app import get_parameters, run_app

VIEW_IDS = [(page.path, view.id) for page in PAGES for view in page.views]
INVALID_VALUES = ("nonsense", "nan", "-1e999")
EXTREME_TEXTS = ("", "\u200b", "?" * 999, "a " * 9999)


def list_extreme_values(domain):
    match domain:
        case Range():
            return [domain.minimum, domain.maximum]
        case Choice():
            return domain.options
        case Subset():
            return ["", domain.options]
        case Boolean():
            return ["true", "false"]
        case Text():
            return EXTREME_TEXTS


@pytest.mark.parametrize(("path", "view_id"), VIEW_IDS)
def test_invalid_values_are_ignored(path, view_id):
    parameters = get_parameters(run_app(path, view=view_id))
    domains = {
        key: parameter.domain
        for key, parameter in parameters.items()
        if not isinstance(parameter.domain, Text)
    }
    for key, domain in domains.items():
        assert [domain.parse_values([text]) for text in INVALID_VALUES] == [None] * 3, key
    if domains:
        app = run_app(path, view=view_id, **dict(zip(domains, cycle(INVALID_VALUES))))
        assert not app.error and get_parameters(app) == parameters


@pytest.mark.parametrize("value", INVALID_VALUES)
def test_invalid_values_of_the_shared_parameters_are_ignored(value):
    app = run_app("collapse", view="One cell", present=value, backend=value, frame=value)
    assert not app.error and app.session_state["backend"] == "onnx"


@pytest.mark.release
@pytest.mark.parametrize(("path", "view_id"), VIEW_IDS)
def test_every_control_accepts_its_extreme_values(path, view_id):
    for key, parameter in get_parameters(run_app(path, view=view_id)).items():
        for value in list_extreme_values(parameter.domain):
            app = run_app(path, view=view_id, **{key: value})
            assert app.error or app.info or app.caption, (key, value)
