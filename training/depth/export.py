"""The entry points of an exported classifier."""

from typing import NamedTuple

from torch import Tensor, nn

from zoo.artifacts.card import Entry, TensorSpec
from zoo.networks.depth.imagenet_resnet import ImageNetResNet
from zoo.networks.depth.resnet import CifarResNet

from ..data.images import ImageDataset
from ..engine import Export
from ..export.batch_norm import fold_batch_norm
from ..export.quantization import replace_with_int8_entries, select_calibration_rows
from .imagenet.quantization import QuantizedImageNetResNet
from .quantization import QuantizedResNet

CALIBRATION_IMAGE_COUNT = 512

type ResNet = CifarResNet | ImageNetResNet


class ClassifyOutput(NamedTuple):
    probabilities: Tensor  # (N, classes)
    logits: Tensor  # (N, classes)
    evidence: Tensor  # class activation maps, (N, map height, map width, classes)


class AblationOutput(NamedTuple):
    probabilities: Tensor  # (N, classes)


class EmbedOutput(NamedTuple):
    embeddings: Tensor  # (N, channels)


class ClassifyEntry(nn.Module):
    """Classification of uint8 images (N, H, W, 3), with class activation maps."""

    def __init__(self, network: ResNet | QuantizedResNet | QuantizedImageNetResNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> ClassifyOutput:
        # The head is linear, so it commutes with average pooling (Zhou et al. 2016).
        features = self.network.forward_features(images).permute(0, 2, 3, 1)
        class_activation_maps = self.network.head(features)
        logits = class_activation_maps.mean((1, 2))
        return ClassifyOutput(logits.softmax(1), logits, class_activation_maps)


class AblationEntry(nn.Module):
    """Classification with some blocks removed: the lesion study of Veit et al. 2016."""

    def __init__(self, network: ResNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor, switches: Tensor) -> AblationOutput:
        """`switches` (N, blocks) is the block mask: 1 keeps a block, and 0 ablates it."""
        x = self.network.forward_stem(images)
        for i, block in enumerate(self.network.blocks):
            # An ablated block reduces to its shortcut, in a plain network too.
            block_mask = switches[:, i].reshape(-1, 1, 1, 1).to(x.dtype)
            x = block_mask * block(x) + (1 - block_mask) * block.shortcut(x)
        logits = self.network.head(self.network.final_activation(x).mean((2, 3)))
        return AblationOutput(logits.softmax(1))


class EmbedEntry(nn.Module):
    """The pooled features of uint8 images (N, H, W, 3)."""

    def __init__(self, network: ResNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> EmbedOutput:
        return EmbedOutput(self.network.forward_features(images).mean((2, 3)))


def build_classifier_export(network: ResNet, dataset: ImageDataset) -> Export:
    """Declare `classify`, `surgery` and `embed`. Folds the batch norm of `network` in place."""
    fold_batch_norm(network)
    class_count, map_size = len(dataset.labels), int(dataset.shape[0]) // network.output_stride
    probabilities = TensorSpec(
        "probabilities", "float32", ("N", class_count), "in the order of the card's labels"
    )
    map_shape = ("N", map_size, map_size, class_count)
    classify = Entry(
        "classify",
        "The class probabilities of each image, and its class activation maps.",
        (dataset.input_spec,),
        (
            probabilities,
            TensorSpec("logits", "float32", ("N", class_count), "before the softmax"),
            TensorSpec("evidence", "float32", map_shape, "class activation maps"),
        ),
        tolerance=1e-3,
        min_match_fraction=1.0,
    )
    block_mask = TensorSpec(
        "switches", "int64", ("N", len(network.blocks)), "block mask: 1 keeps, 0 ablates", (0, 1)
    )
    ablation = Entry(
        "surgery",
        "The class probabilities of each image, with any subset of the blocks ablated.",
        (dataset.input_spec, block_mask),
        (probabilities,),
        tolerance=1e-3,
        min_match_fraction=1.0,
    )
    embed = Entry(
        "embed",
        "The pooled features of each image, which the last layer classifies.",
        (dataset.input_spec,),
        (TensorSpec("embeddings", "float32", ("N", network.head.in_features), "not normalized"),),
        tolerance=1e-3,
        min_match_fraction=1.0,
    )
    entries = (
        (classify, ClassifyEntry(network)),
        (ablation, AblationEntry(network)),
        (embed, EmbedEntry(network)),
    )
    return Export(entries, labels=dataset.labels)


def quantize_classify_entry(export: Export, network: CifarResNet, images: Tensor) -> Export:
    """Quantize `classify` to int8, calibrated on a subset of `images`.

    `surgery` stays in float32, because ablation moves activations out of the calibrated ranges.
    """
    calibration_images = select_calibration_rows(images, CALIBRATION_IMAGE_COUNT)
    quantized_network = QuantizedResNet(network, calibration_images)
    return replace_with_int8_entries(export, {"classify": ClassifyEntry(quantized_network)})
