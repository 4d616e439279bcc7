"""The translation page in a real browser."""

from pathlib import Path

from playwright.sync_api import expect


def test_text_is_translated_by_every_model_and_markup_is_escaped(browser_client):
    browser_client.open("translation")
    page = browser_client.page
    text_area = page.get_by_role("textbox")
    text_area.fill("I have a dog.")
    text_area.press("Control+Enter")
    expect(page.locator(".st-key-headline")).to_have_text("J'ai un chien.")
    expect(browser_client.chart.get_by_text("chien.", exact=True)).to_have_count(5)
    text_area.fill("![Dog](/b.png) <img src=c> I have a **dog**.")
    text_area.press("Control+Enter")
    for markup in ("![", "](/b.png)", "<img src=c>", "**chien**"):
        expect(page.locator(".st-key-headline")).to_contain_text(markup)
    expect(page.locator(".st-key-headline img")).to_have_count(0)
    expect(page.locator(".st-key-chart-area img")).to_have_count(0)


def test_candidate_is_ranked_and_markup_is_escaped(browser_client):
    candidate = "<img src=c> **J'ai** :red[froid] $x$"
    browser_client.open("translation", view="Rescoring", rivals=candidate)
    expect(browser_client.explanation).to_contain_text(candidate)
    expect(browser_client.chart).to_contain_text(candidate)
    browser_client.assert_no_page_errors()


def test_beam_tree_starts_with_the_forced_prefix_and_replays(browser_client):
    browser_client.open("translation", view="The beam", text="I have a dog.", start="Nous")
    expect(browser_client.page.locator(".st-key-headline")).to_contain_text("Nous")
    tokens = browser_client.chart.locator(".mark-text.role-mark text")
    expect(tokens.nth(5)).to_be_attached()
    browser_client.page.locator(".st-key-player input").fill("0")
    expect(tokens).to_have_text(["Nous"])
    browser_client.assert_no_page_errors()


def test_utf16_file_with_crlf_is_translated_line_for_line(browser_client):
    browser_client.open("translation", view="A file")
    content = "I have a dog.\r\n\r\nI have a dog. I have a dog.".encode("utf-16")
    browser_client.upload_file("note.txt", content)
    expect(browser_client.explanation).to_contain_text("Your file has 3 lines")
    with browser_client.page.expect_download() as download:
        browser_client.page.get_by_role("button", name="Download the translation").click()
    translation = Path(download.value.path()).read_text("utf-8")
    assert translation == "J'ai un chien.\n\nJ'ai un chien. J'ai un chien.\n"
    browser_client.upload_file("note.txt", b"Hello.\n\xff")
    expect(browser_client.page.get_by_role("alert")).to_contain_text("Line 2")
