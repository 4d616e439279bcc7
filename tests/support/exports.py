"""Freshly exported models."""

import zoo
from training.catalogue import RECIPES
from training.data.store import DatasetStore
from training.engine import Run
from training.export.exporter import export_run


def export_smoke_model(name, data_directory, output_directory):
    """Export the smoke test network of the recipe `name`, untrained, and load the model."""
    recipe = RECIPES[name].with_smoke_test_settings()
    store = DatasetStore(data_directory, max_rows=256)
    run = Run(recipe, recipe.load_data(store))
    run.train_to_next_record()
    export_run(recipe, run, output_directory, store, f"python -m training {name} --quick")
    return zoo.load(name, root=output_directory)
