"""`--from`, from a user's files to the dashboard's pages."""

import pytest
from PIL import Image

import zoo
from dashboard import model_cache
from dashboard.formatting import escape_markdown
from tests.support.app import run_app
from tests.support.custom_data import CLASS_COLOURS, PAIRS, encode_csv, write_image_directory
from zoo.paths import CUSTOM_ZOO_ENV_VAR


@pytest.fixture
def custom_zoo_directory(tmp_path, monkeypatch):
    """The directory that `landmark-zoo dashboard --zoo` would add to the pages."""
    monkeypatch.setenv(CUSTOM_ZOO_ENV_VAR, str(tmp_path / "my-zoo"))
    model_cache.clear_card_cache()
    yield
    model_cache.clear_card_cache()


def test_custom_models_go_to_a_custom_zoo_and_appear_on_their_pages(
    run_training, tmp_path, monkeypatch, custom_zoo_directory
):
    monkeypatch.chdir(tmp_path)
    write_image_directory(tmp_path / "photos")
    (tmp_path / "said.csv").write_bytes(encode_csv(PAIRS))
    for arguments in (
        "resnet-20 --from photos --set depth=8 --set epochs=40 --set reports=1 --name resnet-20",
        "pixelcnn-gated-mnist flow-mnist --from photos --quick --out my-zoo",
        "seq2seq-transformer --from said.csv --set width=32 --set epochs=60 --set reports=1",
    ):
        assert run_training(*arguments.split()) == 0
    model = zoo.load("resnet-20", root="my-zoo")
    image = zoo.read_image(Image.new("RGB", (9, 9), CLASS_COLOURS["sky"]), like=model)
    assert model.card.labels[model.predict(image).argmax()] == "sky"

    app = run_app("depth", view="Try a picture", **{"first-net": "resnet-20 (yours)"})
    assert any(
        b"grass" in table.data.data for table in app.get("vega_lite_chart")[0].proto.datasets
    )
    app = run_app("translation", model="seq2seq-transformer-said", text=PAIRS[0][0])
    assert "Er sagte" in app.text[0].value
    for path, name in (("pixelcnn", "pixelcnn-gated-mnist-photos"), ("flows", "flow-mnist-photos")):
        app = run_app(path, model=name)
        assert not app.error and f"by {escape_markdown(name)} on" in app.caption[0].value
