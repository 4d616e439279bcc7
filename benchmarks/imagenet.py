"""python -m benchmarks.imagenet [DEPTH ...] [--photos DIR] [-n CROPS]

Times the float32 and the int8 import of a ResNet against eager torchvision on the same weights, and
reports how often their top classes agree. It downloads the weights, and imports any missing model.
The default photographs also calibrate the int8 scales, so measure that agreement with --photos.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import huggingface_hub
import numpy as np
import safetensors.torch
import skimage.data
import torch
import torchvision
from PIL import Image
from torch import Tensor, nn
from torchvision.transforms import v2

import zoo
from training.depth.imagenet.download import WEIGHTS_FILE
from training.depth.imagenet.importer import import_resnet
from training.reporting.markdown import format_markdown_table
from zoo.array_types import Pixels
from zoo.imagenet import DEFAULT_RESNET, INT8_SUFFIX, PUBLISHED_RESNETS, PublishedResNet
from zoo.tasks import Classifier

from .measurement import format_milliseconds, measure_median_seconds

BATCH_SIZES = (1, 32)
PHOTO_NAMES = ("astronaut", "chelsea", "coffee", "rocket")  # bundled with scikit-image


def load_photos(directory: Path | None) -> list[Pixels]:
    """Return the RGB images in `directory`, or else those of `PHOTO_NAMES`."""
    if directory is None:
        return [getattr(skimage.data, name)() for name in PHOTO_NAMES]
    return [np.asarray(Image.open(path).convert("RGB")) for path in sorted(directory.iterdir())]


def create_photo_crops(photos: Sequence[Pixels], crop_count: int) -> list[Image.Image]:
    """Return random crops of `photos`, with 50 to 100 % of each side."""
    rng = np.random.default_rng(0)
    crops = []
    for index in range(crop_count):
        photo = photos[index % len(photos)]
        size = (np.array(photo.shape[:2]) * rng.uniform(0.5, 1, 2)).astype(int)
        top, left = rng.integers(0, photo.shape[:2] - size + 1)
        crops.append(Image.fromarray(photo[top : top + size[0], left : left + size[1]]))
    return crops


def load_reference(resnet: PublishedResNet) -> nn.Module:
    network = torchvision.models.get_model(f"resnet{resnet.depth}")
    path = huggingface_hub.hf_hub_download(resnet.repository, WEIGHTS_FILE)
    network.load_state_dict(safetensors.torch.load_file(path))
    return network.eval()


def preprocess_reference(photos: list[Image.Image]) -> Tensor:
    """Apply timm's evaluation transform for these weights, independently of `read_image`."""
    transform = v2.Compose(
        [
            v2.Resize(235, v2.InterpolationMode.BICUBIC),
            v2.CenterCrop(224),
            v2.PILToTensor(),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ]
    )
    return torch.stack([transform(photo) for photo in photos]).contiguous()


def load_import(resnet: PublishedResNet, int8: bool) -> Classifier:
    name = resnet.model_name + (INT8_SUFFIX if int8 else "")
    if not zoo.list_models(name):
        import_resnet(resnet.repository, int8=int8)
    return zoo.load(name, task=Classifier)


@torch.inference_mode()
def benchmark_resnet(
    models: Sequence[Classifier], reference: nn.Module, photos: list[Image.Image]
) -> list[list[object]]:
    inputs = preprocess_reference(photos)
    expected = np.array([int(reference(row).argmax()) for row in inputs.split(1)])
    eager_seconds = {
        size: measure_median_seconds(partial(reference, inputs[:size])) for size in BATCH_SIZES
    }
    rows: list[list[object]] = []
    for model in models:
        images = np.concatenate([zoo.read_image(photo, like=model) for photo in photos])
        agreement = f"{(model.predict(images).argmax(1) == expected).sum()} of {len(photos)}"
        for batch_size, eager in eager_seconds.items():
            ours = measure_median_seconds(partial(model.predict, images[:batch_size]))
            cells = [format_milliseconds(eager), format_milliseconds(ours), f"{eager / ours:.1f}x"]
            rows.append([f"`{model.card.name}`", batch_size, *cells, agreement])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.imagenet", description=__doc__)
    parser.add_argument("depths", nargs="*", type=int, choices=PUBLISHED_RESNETS)
    parser.add_argument("--photos", type=Path, metavar="DIR", help="a directory of photographs")
    parser.add_argument("-n", type=int, default=0, help="crops to compare (at least 32)")
    options = parser.parse_args()
    photos = create_photo_crops(load_photos(options.photos), max(options.n, *BATCH_SIZES))
    rows = []
    for depth in options.depths or [DEFAULT_RESNET.depth]:
        resnet = PUBLISHED_RESNETS[depth]
        models = [load_import(resnet, int8) for int8 in (False, True)]
        rows += benchmark_resnet(models, load_reference(resnet), photos)
    headers = "Model", "Batch size", "torchvision (ms)", "ONNX (ms)", "Speedup", "Same top class"
    print(format_markdown_table(headers, rows))


if __name__ == "__main__":
    main()
