"""Re-estimating batch normalization without changing what a network computes."""

import torch
from torch import Tensor, nn


@torch.no_grad()
def recalibrate_batch_norm(network: nn.Module, inputs: Tensor) -> None:
    """Set the statistics of each `BatchNorm2d`, in place, to those that it sees for `inputs`.

    Its scale and shift compensate, so the outputs in eval mode are unchanged. Training mode then
    computes nearly the same function on data like `inputs`.
    """

    def recalibrate_layer(norm: nn.BatchNorm2d, arguments: tuple[Tensor, ...]) -> None:
        assert norm.running_mean is not None and norm.running_var is not None
        variance, mean = torch.var_mean(arguments[0], (0, 2, 3), correction=0)
        slope = norm.weight / (norm.running_var + norm.eps).sqrt()
        norm.bias.add_(slope * (mean - norm.running_mean))
        norm.weight.copy_(slope * (variance + norm.eps).sqrt())
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)

    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    hooks = [norm.register_forward_pre_hook(recalibrate_layer) for norm in norms]
    was_training = network.training
    try:
        network.eval()(inputs)
    finally:
        network.train(was_training)
        for hook in hooks:
            hook.remove()
