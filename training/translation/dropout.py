"""Dropout (Srivastava et al. 2014) through forward hooks, so that exported graphs contain none."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn

# Bernoulli samples per training step. One sample per activation would slow a step by 10 %.
MASK_POOL_SIZE = 2**16


@contextmanager
def apply_dropout(
    modules: Iterable[nn.Module], probability: float, generator: torch.Generator
) -> Iterator[None]:
    """Apply inverted dropout to the output of each of `modules` inside the context.

    Each row of a mask is a random window into one pool of Bernoulli samples.

    Args:
        modules: modules whose outputs have at most `MASK_POOL_SIZE` features.
        probability: the probability of zeroing an activation, in [0, 1).
        generator: a CPU generator, the only source of randomness.
    """
    mask_pool = (torch.rand(MASK_POOL_SIZE, generator=generator) >= probability) / (1 - probability)

    def mask_output(module: nn.Module, inputs: object, output: Tensor) -> Tensor:
        windows = mask_pool.to(output).unfold(0, output.size(-1), 1)
        offsets = torch.randint(len(windows), [output[..., 0].numel()], generator=generator)
        return output * windows.index_select(0, offsets.to(output.device)).view(output.shape)

    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(module.register_forward_hook(mask_output))
        yield
