"""`--quick` takes each class of recipe through training, export, parity and evaluation."""

import pytest

import zoo
from training.catalogue import RECIPES
from training.data.cache import get_cache_directory

# The last name of each class is tested. resnet-20 runs the same code as resnet-56, and is faster.
NAMES_BY_CLASS = {
    (type(RECIPES[name]), type(RECIPES[name].settings)): name
    for name in [*RECIPES, "resnet-20"]
    if not name.startswith("imagenet-")  # they need custom data: see depth/test_imagenet.py
}


@pytest.mark.parametrize("name", NAMES_BY_CLASS.values())
def test_smoke_run_exports_a_model(run_training, name, synthetic_data_directory):
    assert run_training(name, "--quick", "--data", synthetic_data_directory) == 0
    model = zoo.load(name, root=get_cache_directory("quick"))
    card = model.card
    assert card.training.smoke_test and card.metrics
    assert card.training.command == f"python -m training {name} --quick"
    if name.startswith("pixelcnn-gated"):  # every export calibrates the outlier verdict
        assert model.ood_detector.typical_regions.keys() >= {"validation", "uploads"}
