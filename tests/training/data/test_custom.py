import shutil

import numpy as np
import pytest

from tests.support.custom_data import PAIRS, encode_csv, write_image_directory
from training.catalogue import RECIPES
from training.data.custom import CustomData
from training.data.custom_pairs import load_parallel_corpus
from training.data.store import DataError, DatasetStore


def load_images(directory, recipe_name="resnet-20"):
    """Return the recipe that `--from directory` builds, and the summary that it prints."""
    lines = []
    recipe = RECIPES[recipe_name].with_custom_data(CustomData(directory, report=lines.extend))
    return recipe, "\n".join(lines)


def write_split_directories(directory, **image_counts):
    source = write_image_directory(directory / ".source")
    for label in ("grass", "sky"):
        paths = iter(sorted((source / label).iterdir()))
        for split, image_count in image_counts.items():
            (directory / split / label).mkdir(parents=True)
            for _ in range(image_count):
                next(paths).move_into(directory / split / label)
    return directory


def test_every_pair_is_in_one_split_and_the_summary_counts_them(tmp_path):
    (tmp_path / "pairs.csv").write_bytes(encode_csv([*PAIRS, ("a", "")], "cp1252"))
    lines = []
    custom_data = CustomData(tmp_path / "pairs.csv", encoding="cp1252", report=lines.extend)
    corpus = load_parallel_corpus(custom_data)
    splits = [corpus.load_pairs(DatasetStore(), name) for name in ("train", "validation", "test")]
    assert sorted(pair for split in splits for pair in split) == sorted(PAIRS)
    assert "24 train, 3 validation, 3 test" in lines[0] and "line 31" in lines[-1]


@pytest.mark.parametrize("content", [encode_csv(PAIRS[:3]), b""])
def test_too_few_pairs_are_rejected(tmp_path, content):
    (tmp_path / "pairs.csv").write_bytes(content)
    with pytest.raises(DataError, match="needs 10"):
        load_parallel_corpus(CustomData(tmp_path / "pairs.csv"))


def test_copies_names_links_and_other_files_do_not_change_the_images(tmp_path):
    directory = write_image_directory(tmp_path / "archive/photos")
    expected = load_images(directory)[0].dataset
    shutil.copy(directory / "sky/0.jpg", directory / "sky/0 - Copy.JPG")
    (directory / "sky/1.jpg").rename(directory / "sky/é.jpeg")
    (directory / "grass").symlink_to((directory / "grass").move_into(tmp_path))
    (directory / "sky/cycle").symlink_to(directory)
    (directory / "sea").mkdir()
    for name in ("Thumbs.db", ".DS_Store", "sky/._2.jpg", "sky/scan.pdf"):
        (directory / name).write_text("not an image")
    recipe, summary = load_images(tmp_path / "archive")
    assert recipe.dataset.labels == ("grass", "sky")
    np.testing.assert_equal(recipe.dataset.splits, expected.splits)
    assert summary.count("Skipped 1 ") == 3 and "scan.pdf" in summary and "sea" in summary


def test_validation_directory_alone_is_the_test_split(tmp_path):
    recipe, summary = load_images(write_split_directories(tmp_path, train=15, val=5))
    assert "train: 30 (grass 15, sky 15)\ntest: 10 (grass 5, sky 5)" in summary
    assert len(recipe.load_data(DatasetStore()).train[0]) == 30


def test_three_split_directories_are_kept(tmp_path):
    recipe, _ = load_images(write_split_directories(tmp_path, Train=12, valid=5, test=3))
    data, test = recipe.load_data(DatasetStore()), recipe.dataset.load_test_split(DatasetStore())
    assert [len(labels) for _, labels in (data.train, data.validation, test)] == [24, 10, 6]


def test_class_may_be_named_train(tmp_path):
    (write_image_directory(tmp_path) / "sky").rename(tmp_path / "train")
    assert load_images(tmp_path)[0].dataset.labels == ("grass", "train")


@pytest.mark.parametrize("recipe_name", ["resnet-20", "pixelcnn-gated-mnist"])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("grass/mislabelled.jpg", r"mislabelled\.jpg and .* are the same image in two classes"),
        ("unlabelled.jpg", r"unlabelled\.jpg is in none"),
    ],
)
def test_image_must_have_exactly_one_class(tmp_path, recipe_name, name, message):
    shutil.copy(write_image_directory(tmp_path) / "sky/0.jpg", tmp_path / name)
    with pytest.raises(DataError, match=message):
        load_images(tmp_path, recipe_name)
    assert "Read 40 images" in load_images(tmp_path, "flow-mnist")[1]


def test_broken_link_is_an_error(tmp_path):
    (write_image_directory(tmp_path) / "sea").symlink_to("unmounted")
    with pytest.raises(DataError, match="sea is a broken link"):
        load_images(tmp_path)
