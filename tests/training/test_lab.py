"""The base class of the live labs. Each topic tests its own subclass."""

import io
import zipfile

import torch

from training.catalogue import RECIPES
from training.lab import Lab

RECIPE = RECIPES["ebm-regression-hinge"].with_settings(epochs=1, reports=2)


def test_new_phase_continues_from_the_weights_and_the_step_count():
    lab = Lab(RECIPE)
    while not lab.is_finished:
        lab.advance_frame()
    lab.advance_frame()  # a finished phase has no further record
    weights, step_count = lab.run.network.state_dict(), lab.total_steps
    lab.start_phase(RECIPE.with_settings(loss="nll"))
    torch.testing.assert_close(lab.run.network.state_dict(), weights, rtol=0, atol=0)
    assert lab.completed_phases == [(RECIPE, step_count)] and not lab.is_finished
    assert [row["step"] for row in lab.history] == [0, step_count // 2, step_count, step_count]
    assert {len(array) for array in lab.get_recording_frame().values()} == {1}
    assert f"{RECIPE.name}/card.json" in zipfile.ZipFile(io.BytesIO(lab.export_zip())).namelist()


def test_history_keeps_only_the_latest_rows(monkeypatch):
    monkeypatch.setattr(Lab, "max_history_length", 2)
    lab = Lab(RECIPE)
    lab.advance_frame()
    lab.advance_frame()
    assert [row["step"] for row in lab.history] == [lab.total_steps // 2, lab.total_steps]
