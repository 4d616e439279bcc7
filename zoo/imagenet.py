"""The published ImageNet ResNets that `landmark-zoo import` converts. None is bundled."""

from typing import NamedTuple

IMAGE_SIZE = 224
INT8_SUFFIX = "-int8"  # of the default name of a quantized import


class PublishedResNet(NamedTuple):
    """The `a1_in1k` weights of timm, with their published accuracies (in %) at 224 pixels."""

    depth: int
    download_mb: int
    top1_accuracy: float
    top5_accuracy: float

    @property
    def repository(self) -> str:
        return f"timm/resnet{self.depth}.a1_in1k"

    @property
    def model_name(self) -> str:
        return f"imagenet-resnet-{self.depth}"


PUBLISHED_RESNETS = {
    resnet.depth: resnet
    for resnet in (
        PublishedResNet(18, 47, 71.49, 90.07),
        PublishedResNet(34, 87, 76.42, 92.87),
        PublishedResNet(50, 102, 80.38, 94.6),
        PublishedResNet(101, 179, 81.5, 95.16),
        PublishedResNet(152, 242, 81.97, 95.24),
    )
}
DEFAULT_RESNET = PUBLISHED_RESNETS[50]
