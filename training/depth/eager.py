"""Exported classifiers as eager PyTorch networks, for studies and the deepening view."""

import msgspec

from zoo.networks.depth.resnet import CifarResNet
from zoo.tasks import Classifier

from ..engine import seed_global_rng
from ..export.batch_norm import fold_batch_norm
from ..export.restore import restore_weights
from .settings import DepthSettings


def load_network(model: Classifier) -> CifarResNet:
    """Rebuild the frozen float32 network of `model`, with batch normalization folded in."""
    settings = msgspec.convert(model.card.training.settings, DepthSettings)
    with seed_global_rng(0):  # leaves the global generator as it was
        network = CifarResNet(settings.network_config, len(model.card.labels)).eval()
    restore_weights(network, model.card, model.store)
    fold_batch_norm(network)
    return network.requires_grad_(False)
