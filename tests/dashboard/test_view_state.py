"""Each view has its own state, which survives a visit to another view until it is reset."""

import random
import re
import zipfile

import pytest
from playwright.sync_api import expect

import zoo
from dashboard.routes import PAGES
from dashboard.url_values import Choice, Range
from tests.support.app import find_widget, get_parameters, rerun_app, run_app
from tests.support.random_walk import TIMED_VIEW_IDS, open_from_menu, take_snapshot

READ_CENTER_ALPHA = "canvas => canvas.getContext('2d').getImageData(160, 160, 1, 1).data[3]"


def select_tab(app, view_id):
    find_widget(app, "View").set_value(view_id)
    return rerun_app(app)


def click_button(app, label):
    find_widget(app, label).click()
    return rerun_app(app)


def test_tab_has_its_own_values_and_keeps_them():
    app = run_app("translation", view="The vector", model="seq2seq-forward")
    for view_id in ("A file", "Rescoring"):
        parameters = get_parameters(select_tab(app, view_id))
        assert all(parameter.value == parameter.default for parameter in parameters.values())
        assert app.query_params == {"view": view_id}
    select_tab(app, "The vector")
    assert app.query_params == {"view": "The vector", "model": "seq2seq-forward"}


@pytest.mark.parametrize("edit", [{}, {"seed": "2"}])
def test_url_follows_a_backend_selection_whose_request_has_an_outdated_query(edit):
    app = run_app("flows", seed="1")
    for backend, expected in (("torchscript", {"backend": "TorchScript"}), ("onnx", {})):
        find_widget(app, "Backend").set_value(backend)  # unlike a browser, this keeps the query
        if edit:
            find_widget(app, "Seed").set_value(int(edit["seed"]))
        assert rerun_app(app).query_params == {"seed": "1"} | edit | expected


def test_url_follows_the_backend_selector_if_its_request_has_a_new_query():
    app = run_app("flows")
    app.query_params = {"seed": "1", "backend": "TorchScript"}
    assert rerun_app(app).query_params == {"seed": "1"}
    assert app.session_state["backend"] == "onnx"


def change_random_control(app, rng):
    """Set a selectbox, slider or toggle to a random value, if the view has one."""
    widgets = {
        widget.key.split()[0]: widget
        for widget in (*app.selectbox, *app.slider, *app.select_slider, *app.toggle)
    }
    parameters = get_parameters(app)
    if keys := sorted(widgets.keys() & parameters.keys()):
        key = rng.choice(keys)
        match parameters[key].domain:
            case Choice(options=options):
                widgets[key].set_value(rng.choice(options))
            case Range(minimum=minimum, maximum=maximum):
                widgets[key].set_value(rng.choice([minimum, maximum]))
            case _:
                widgets[key].set_value(not parameters[key].value)
    rerun_app(app)


def describe_view(app, view):
    values = {key: parameter.value for key, parameter in get_parameters(app).items()}
    if view.is_live or view.id in TIMED_VIEW_IDS:
        return values
    charts = [(node.proto.spec, list(node.proto.datasets)) for node in app.get("vega_lite_chart")]
    return values, charts, [node.value for node in (*app.text, *app.error, *app.info)]


@pytest.mark.release
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.path)
def test_every_tab_starts_from_its_defaults_and_its_url_reproduces_it(page):
    path = page.menu_path or page.path
    app, rng = run_app(path), random.Random(page.path)
    for index, view in enumerate(page.views):
        if index:
            assert select_tab(app, view.id).query_params == {"view": view.id}
        if get_parameters(app):
            change_random_control(app, rng)
            fresh_app = run_app(path, **app.query_params)
            assert describe_view(app, view) == describe_view(fresh_app, view), app.query_params


def test_upload_survives_another_tab_until_it_is_removed_or_reset():
    app = run_app("translation", view="A file", beam=1)
    for button_label in ("Remove", "Reset this view"):
        app.file_uploader[0].upload("notes.txt", b"One.\nTwo.\n")
        select_tab(select_tab(rerun_app(app), "Scores"), "A file")
        assert any("Your file has 2 lines" in text.value for text in app.markdown)
        click_button(app, button_label)
        assert any("This example has" in text.value for text in app.markdown)
    assert app.query_params == {"view": "A file"}


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("collapse", {"view": "Live lab", "data": "draw your own"}),
        ("collapse", {"view": "Live lab", "data": "CSV file"}),
        ("compression", {"view": "Your files", "do": "open a compressed file"}),
    ],
)
def test_missing_input_is_a_prompt_and_not_an_error(path, query):
    app = run_app(path, **query)
    assert len(app.info) == 1 and not app.error


def test_pages_that_share_a_key_are_independent(browser_client):
    page = browser_client.page
    browser_client.open("ancestors")
    browser_client.select_option("Start from", "my drawing, stored too")
    browser_client.draw_stroke((0.5, 0.5))
    assert page.get_by_label("Drawing area").evaluate(READ_CENTER_ALPHA) == 255
    expect(page.get_by_text("Draw here")).to_have_count(0)
    open_from_menu(page, "landscape")
    page.get_by_role("radio", name="Inference").click()
    expect(page.locator("input[aria-label='Initial y']")).to_have_value("0.45")
    expect(page).to_have_url(re.compile("view=Inference"))
    page.evaluate("history.go(-2)")
    expect(browser_client.explanation).to_contain_text("drawing")
    browser_client.wait_until_idle()
    assert page.get_by_label("Drawing area").evaluate(READ_CENTER_ALPHA) == 255


def test_history_restores_a_click_and_a_replay_position(browser_client):
    page, chart = browser_client.page, browser_client.chart
    browser_client.open("collapse")
    chart.get_by_label(re.compile("loss: energy; architecture: two-tower")).first.click()
    expect(page).to_have_url(re.compile(r"\?view=One\+cell&loss=energy$"))
    browser_client.wait_until_idle()
    page.get_by_label("Replay position").fill("0")
    expect(chart).to_contain_text("Untrained")
    browser_client.wait_until_idle()
    expected = take_snapshot(page)
    page.go_back()
    expect(browser_client.explanation).to_contain_text("Click a tile")
    page.go_forward()
    expect(chart).to_contain_text("Untrained")
    browser_client.wait_until_idle()
    assert take_snapshot(page) == expected
    page.get_by_role("button", name="Reset this view").click()
    expect(chart).to_contain_text(": healthy")
    expect(page).to_have_url(re.compile(r"\?view=One\+cell$"))


@pytest.mark.release
def test_paused_lab_keeps_its_progress_and_exports_the_displayed_step(browser_client, tmp_path):
    page, chart = browser_client.page, browser_client.chart
    browser_client.open("collapse", view="Live lab")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_visible()
    browser_client.wait_until_idle()
    caption = chart.get_by_text(re.compile(r"^(Step \d|Untrained)")).text_content()
    page.get_by_role("radio", name="Training replay").click()
    expect(browser_client.explanation).to_contain_text("Press Play")
    page.get_by_role("radio", name="Live lab").click()
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_visible()
    expect(chart).to_contain_text(caption)
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("button", name="Download as TorchScript").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    step_count = re.search(r"\d+|$", caption)[0] or 0
    assert f": {step_count} steps" in zoo.read_card("ebm-lab", tmp_path).training.command
