import io
import zipfile

import numpy as np
import pytest
import torch

import zoo
from tests.support.paths import TABLES_DIRECTORY
from training.energy.lab import EnergyLab
from zoo.analysis.landscape import AffineScaler, CollapseMetrics
from zoo.io.points import parse_point_table, select_points


def train_to_end(lab):
    """Finish the current phase, and return the collapse status."""
    while not lab.is_finished:
        lab.advance_frame()
    return CollapseMetrics(lab.history[-1]["gap"], lab.history[-1]["error_rate"]).status


def test_changing_the_loss_recovers_a_model_and_collapses_it_again():
    lab = EnergyLab("free-form", "parabola", 0, "energy", 1.0)
    statuses = [train_to_end(lab)]
    for loss in ("hinge", "energy"):
        gap = lab.history[-1]["gap"]
        lab.resume_with_loss(loss, 1.0)
        assert lab.history[-1]["gap"] == gap
        statuses.append(train_to_end(lab))
    assert statuses == ["collapsed", "healthy", "collapsed"]
    assert lab.describe_run() == (
        "# The live lab: 500 steps of energy, then 500 steps of hinge, then 500 steps of energy"
    )


@pytest.fixture(scope="module")
def custom_export_directory(tmp_path_factory):
    years = np.linspace(1990, 2020, 31)
    points = np.stack([years, 500 + 40 * (years - 1990)], 1)
    lab = EnergyLab("regression", points, 0, "energy", 1.0, AffineScaler.fit(points))
    assert train_to_end(lab) == "healthy"
    directory = tmp_path_factory.mktemp("export")
    zipfile.ZipFile(io.BytesIO(lab.export_zip())).extractall(directory)
    return directory


@pytest.mark.parametrize("backend", ["onnx", "torchscript"])
def test_export_uses_the_units_of_the_custom_points(custom_export_directory, backend):
    model = zoo.load("ebm-lab", backend, custom_export_directory)
    assert model.infer([2000, 2015]) == pytest.approx([900, 1500], abs=30)
    assert model.card.get_metric("Inference error").value == 0


def test_a_single_point_is_enough_to_train_and_export():
    lab = EnergyLab("free-form", np.array([[0.2, 0.4]]), 0, "nll", 2.0)
    lab.advance_frame()
    assert lab.loss_config == ("nll", 2.0)
    assert "ebm-lab/energy.onnx" in zipfile.ZipFile(io.BytesIO(lab.export_zip())).namelist()


@pytest.mark.parametrize("step", [1, -1], ids=["x", "y"])
def test_timestamps_are_exported_in_float64(tmp_path, step):
    content = (TABLES_DIRECTORY / "points-timestamps.csv").read_bytes()
    points = select_points(parse_point_table(content)).values[:, ::step]
    scaler = AffineScaler.fit(points)
    lab = EnergyLab("regression", points, 0, "energy", 1.0, scaler)
    lab.advance_frame()
    zipfile.ZipFile(io.BytesIO(lab.export_zip())).extractall(tmp_path)
    x, y = (torch.tensor(axis).float()[:, None] for axis in scaler.transform(*points.T))
    expected = lab.run.network(x, y)[:, 0].detach().numpy()
    for backend in ("onnx", "torchscript"):
        model = zoo.load("ebm-lab", backend, tmp_path)
        assert model.energy(*points.T) == pytest.approx(expected, abs=1e-4)
