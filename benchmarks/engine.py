"""python -m benchmarks.engine

Trains ResNet-20 on CIFAR-10, alternating between the engine and a reference loop: float32, a
DataLoader, and torchvision's per-image transforms. Both use the same network, batch size, optimizer
settings and thread count.
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from itertools import islice

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from training.catalogue import RECIPES
from training.data.store import DatasetStore
from training.engine import Data, Run
from training.engine.hardware import select_hardware
from training.reporting.markdown import format_markdown_table

RECIPE = RECIPES["resnet-20"].with_settings(reports=1, batch_size=64)
ROUND_COUNT = 7  # after one warm-up round
STEPS_PER_ROUND = 15


class AugmentedImageDataset(Dataset[tuple[Tensor, int]]):
    def __init__(self, data: Data) -> None:
        self.images, self.labels = (column.numpy() for column in data.train)
        self.transform = transforms.Compose(
            [
                transforms.RandomCrop(32, padding=4),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize((0.49, 0.48, 0.45), (0.25, 0.24, 0.26)),
            ]
        )

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return self.transform(Image.fromarray(self.images[index])), self.labels[index]


def iterate_reference_steps(data: Data) -> Iterator[object]:
    device = select_hardware().device
    network = RECIPE.build_network().to(device)
    optimizer = torch.optim.SGD(network.parameters(), 0.01, 0.9, weight_decay=5e-4, nesterov=True)
    loader = DataLoader(AugmentedImageDataset(data), RECIPE.settings.batch_size, shuffle=True)
    for images, labels in loader:
        optimizer.zero_grad()
        logits = network.head(network.blocks(network.stem(images.to(device))).mean((2, 3)))
        loss = F.cross_entropy(logits, labels.to(device))
        loss.backward()
        optimizer.step()
        yield loss.item()


def iterate_engine_steps(data: Data, small_crop_fraction: float) -> Iterator[object]:
    return Run(RECIPE.with_settings(small_crop_share=small_crop_fraction), data).iterate_steps()


def measure_round_seconds(*loops: Iterator[object]) -> list[float]:
    """Return the median time of `STEPS_PER_ROUND` steps of each loop, which run interleaved."""
    durations: list[list[float]] = [[] for _ in loops]
    for _ in range(ROUND_COUNT + 1):
        for loop, loop_durations in zip(loops, durations, strict=True):
            start_time = time.perf_counter()
            for _ in islice(loop, STEPS_PER_ROUND):
                pass
            loop_durations.append(time.perf_counter() - start_time)
    return [statistics.median(loop_durations[1:]) for loop_durations in durations]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    torch.set_num_threads(parser.parse_args().threads)

    data = RECIPE.load_data(DatasetStore())
    reference_seconds, full_size_seconds, small_crop_seconds = measure_round_seconds(
        iterate_reference_steps(data), iterate_engine_steps(data, 0), iterate_engine_steps(data, 1)
    )
    fraction = RECIPE.settings.small_crop_share
    seconds_by_loop = {
        "Reference, 32 x 32": reference_seconds,
        "Engine, 32 x 32": full_size_seconds,
        f"Engine, as the recipe runs ({100 * fraction:.0f} % of steps at 24 x 24)": (
            fraction * small_crop_seconds + (1 - fraction) * full_size_seconds
        ),
    }
    image_count = STEPS_PER_ROUND * RECIPE.settings.batch_size
    rows = [
        (name, f"{image_count / seconds:,.0f}", f"{reference_seconds / seconds:.2f}")
        for name, seconds in seconds_by_loop.items()
    ]
    print(f"On {select_hardware()}:\n")
    print(format_markdown_table(("Loop", "Images per second", "Speedup"), rows))


if __name__ == "__main__":
    main()
