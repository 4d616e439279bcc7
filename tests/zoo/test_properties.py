"""Property tests: for any input, a reader returns a correct result or raises `ZooError`."""

import io
import json
import shutil
import unicodedata
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import zoo
from zoo.io.images import IMAGE_FORMATS
from zoo.io.text import decode_text
from zoo.paths import BUNDLED_MODELS_DIRECTORY
from zoo.text.segmentation import split_sentences

MODEL_NAME = "ebm-regression-hinge"
WORDS = ("I", "don't", "like", "the", "café", "Mr.", "Zoë", "42", "DOG", "no?", "Yes.", "so!")
load_model = cache(zoo.load)

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=4,
)


def configure_examples(example_count):
    return settings(max_examples=example_count, derandomize=True, database=None, deadline=None)


@st.composite
def corrupt_bytes(draw, content):
    """Draw `content` with one byte range replaced, deleted or truncated."""
    start = draw(st.integers(0, len(content) - 1))
    end = draw(st.sampled_from([start + 1, start + 4, len(content)]))
    return content[:start] + draw(st.binary(max_size=4)) + content[end:]


def iterate_json_items(value):
    """Yield (container, key) for every item nested in the JSON `value`."""
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from iterate_json_items(value[key])


@pytest.fixture(scope="module")
def card_path(tmp_path_factory):
    return (
        shutil.copytree(
            BUNDLED_MODELS_DIRECTORY / MODEL_NAME, tmp_path_factory.mktemp("zoo") / MODEL_NAME
        )
        / "card.json"
    )


@configure_examples(400)
@given(data=st.data())
def test_card_with_a_mutated_value_works_or_is_rejected(card_path, data):
    card = json.loads((BUNDLED_MODELS_DIRECTORY / MODEL_NAME / "card.json").read_bytes())
    parent, key = (items := list(iterate_json_items(card)))[
        data.draw(st.integers(0, len(items) - 1))
    ]
    if data.draw(st.booleans()):
        del parent[key]
    else:
        parent[key] = data.draw(json_values)
    card_path.write_text(json.dumps(card))
    with suppress(zoo.ZooError):
        model = zoo.load(MODEL_NAME, root=card_path.parents[1])
        energy = model.run("energy", x=[0.5], y=[0.25])
        assert list(energy.values()) == [load_model(MODEL_NAME).energy([0.5], [0.25])]


@configure_examples(200)
@given(content=corrupt_bytes((BUNDLED_MODELS_DIRECTORY / MODEL_NAME / "card.json").read_bytes()))
def test_card_with_corrupt_bytes_is_read_or_rejected(card_path, content):
    card_path.write_bytes(content)
    with suppress(zoo.ZooError):
        assert zoo.read_card(MODEL_NAME, root=card_path.parents[1]).name == MODEL_NAME


@configure_examples(15)
@given(arrays(np.uint8, st.tuples(st.integers(0, 3), st.just(28), st.just(28))))
def test_codec_round_trips_any_images(images):
    codec = load_model("codec-mnist")
    assert np.array_equal(codec.decompress(codec.compress(images)), images)


@cache
def compress_test_image():
    return load_model("codec-mnist").compress(np.eye(28, dtype=np.uint8)[None] * 200)


@configure_examples(200)
@given(st.data())
def test_corrupt_compressed_file_is_rejected(data):
    corrupted = data.draw(
        corrupt_bytes(compress_test_image()).filter(
            lambda content: content != compress_test_image()
        )
    )
    with pytest.raises(zoo.ZooError):
        load_model("codec-mnist").decompress(corrupted)


@configure_examples(200)
@given(st.text())
def test_sentence_segmentation_preserves_every_word(line):
    assert " ".join(split_sentences(line)).split() == unicodedata.normalize("NFC", line).split()


@configure_examples(60)
@given(st.lists(st.text(st.characters(exclude_characters="\r\n"), max_size=12), max_size=4))
def test_any_text_is_translated_line_by_line_or_rejected(lines):
    with suppress(zoo.InputError):
        translations = (
            load_model("seq2seq-transformer").translate("\n".join(lines), beam=1).split("\n")
        )
        assert len(translations) == max(1, len(lines))
        assert not any(
            translation != line
            for line, translation in zip(lines, translations, strict=False)
            if not line.strip()
        )


@configure_examples(40)
@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=6),
    st.sampled_from([" ", "  ", "\u00a0"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["NFC", "NFD"]),
)
def test_encoding_and_whitespace_do_not_change_a_translation(words, space, encoding, form):
    variant = unicodedata.normalize(form, space.join(words).replace("'", "’") + " \r\n")
    normalized, decoded = " ".join(words) + " \n", decode_text(variant.encode(encoding))
    first, second = load_model("seq2seq-transformer").translate([normalized, decoded], beam=1)
    assert first.split() == second.split()  # the spaces between sentences are copied


@st.composite
def encode_random_image(draw):
    image_format = draw(st.sampled_from(IMAGE_FORMATS))
    shape = st.tuples(st.integers(1, 70), st.integers(1, 70), st.just(4))
    modes = ["L", "RGB"] + ["1", "P", "LA", "RGBA", "I;16"] * (image_format == "PNG")
    image = Image.fromarray(draw(arrays(np.uint8, shape))).convert("RGB")
    mode = draw(st.sampled_from(modes))
    image = image.convert("L").convert(mode) if mode == "I;16" else image.convert(mode)
    image.save(buffer := io.BytesIO(), image_format)
    return buffer.getvalue()


image_models = st.sampled_from(["resnet-20", "flow-mnist", "flow-fashion"]).map(load_model)


def assert_matches_input_spec(image, model):
    assert image.dtype == np.uint8
    assert image.shape == (1, *model.card.entries[0].inputs[0].shape[1:])


@configure_examples(150)
@given(encode_random_image(), image_models)
def test_any_image_is_converted_to_the_input_shape(content, model):
    assert_matches_input_spec(zoo.read_image(content, like=model), model)


@configure_examples(400)
@given(encode_random_image().flatmap(corrupt_bytes), image_models)
def test_corrupt_image_is_read_or_rejected(content, model):
    with suppress(zoo.InputError):
        assert_matches_input_spec(zoo.read_image(content, like=model), model)
