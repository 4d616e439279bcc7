"""`score` and `sample`: the midpoint solver, one step for each call."""

import math
from pathlib import Path

import torch
from torch import Tensor

score_step = torch.export.load(Path(__file__).with_name("score_step.pt2")).module()
sample_step = torch.export.load(Path(__file__).with_name("sample_step.pt2")).module()


def score(points: Tensor, steps: Tensor) -> tuple[Tensor, Tensor]:
    """Return `log_prob` (N,) and `passes` (N,)."""
    log_det = torch.zeros(len(points))
    for index in range(int(steps)):
        points, term = score_step(points, torch.tensor([float(index)]), steps)
        log_det += term
    base_log_prob = -0.5 * (points.square() + math.log(2 * math.pi)).sum(1)
    return base_log_prob + log_det, (steps * (2 + points.size(1))).expand(len(points))


def sample(noise: Tensor, steps: Tensor) -> tuple[Tensor]:
    """Return `points` (N, 2)."""
    points = noise
    for index in range(int(steps), 0, -1):
        [points] = sample_step(points, torch.tensor([float(index)]), steps)
    return (points,)
