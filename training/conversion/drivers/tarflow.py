"""`decode` and `sample`: for each block, one call of its step for each patch."""

from pathlib import Path

import torch
from torch import Tensor

programs = {
    path.stem: torch.export.load(path).module()
    for path in Path(__file__).parent.glob("inverse_*.pt2")
}
BLOCK_COUNT = sum(name.startswith("inverse_step") for name in programs)


def decode(latent: Tensor, label: Tensor, guidance: Tensor) -> tuple[Tensor, Tensor]:
    """Return `pixels` and `block_outputs`."""
    if len(latent) == 1:  # torch.export guards the caches against fewer than two images
        pixels, outputs = decode(latent.repeat(2, 1), label.repeat(2), guidance)
        return pixels[:1], outputs[:1]
    x, empty_caches = programs["inverse_start"](latent)
    block_outputs = []
    for block in range(BLOCK_COUNT):
        step = programs[f"inverse_step{block}"]
        patch, caches, patches = torch.zeros_like(x[:, 0]), empty_caches, []
        for index, z in enumerate(x.flip(1).unbind(1)):
            patch, caches = step(z, patch, torch.tensor([index]), label, guidance, caches)
            patches.append(patch)
        x = torch.stack(patches, 1)
        block_outputs.append(x)
    return programs["inverse_end"](x)[0], torch.stack(block_outputs, 1)


def sample(latent: Tensor, label: Tensor, guidance: Tensor) -> tuple[Tensor]:
    """Return `pixels`."""
    _, block_outputs = decode(latent, label, guidance)
    return programs["inverse_denoise"](block_outputs[:, -1].contiguous(), label)
