"""A study finds a missing model or dataset before it starts its work."""

from dataclasses import replace

import pytest

import zoo
from training.catalogue import STUDIES
from training.data.store import DataError, DatasetStore


def fail_on_work(context):
    pytest.fail("compute_tables was called")


@pytest.mark.parametrize("name", zoo.list_studies())
def test_study_declares_the_models_that_it_measured(name):
    assert set(STUDIES[name].model_names) == zoo.load_study(name).card.models.keys()


def test_missing_model_stops_a_study_before_its_work(small_zoo_directory):
    study = replace(STUDIES["collapse-verdicts"], compute_tables=fail_on_work)
    with pytest.raises(zoo.ZooError, match="ebm-regression-energy"):
        study.run(small_zoo_directory, DatasetStore(), command="")


@pytest.mark.parametrize(
    ("name", "file_name"),
    [("strangers", "fashion-mnist.npz"), ("bottleneck", "multi30k/test_2016_flickr.fr")],
)
def test_corrupt_test_data_stops_a_study_before_its_work(
    name, file_name, synthetic_data_directory, tmp_path
):
    data_directory = synthetic_data_directory.copy(tmp_path / "data")
    (data_directory / file_name).write_text("truncated\n")
    study = replace(STUDIES[name], compute_tables=fail_on_work, model_names=())
    with pytest.raises(DataError, match="Delete"):
        study.run(tmp_path / "zoo", DatasetStore(data_directory), command="")
