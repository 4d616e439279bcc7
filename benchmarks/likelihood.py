"""python -m benchmarks.likelihood

Times the PixelCNNs and flows through `zoo`, against the same networks in eager PyTorch. The eager
networks are untrained, which does not affect their speed.
"""

from collections.abc import Iterator
from functools import partial

import torch
from torch import nn

import zoo
from training.catalogue import RECIPES
from training.likelihood.pixelcnn.wavefront_sampler import WavefrontSampler
from training.reporting.markdown import format_markdown_table
from zoo.runtime.parity import create_random_inputs
from zoo.tasks import Flow2D, ImageFlow, PixelCNN

from .measurement import format_milliseconds, measure_median_seconds

BATCH_SIZES = (1, 16, 64)
FLOW_NAMES = ("flow-mnist", "flow-fashion", "flow-spiral", "flow-maf")
COMPRESSED_IMAGE_COUNT = 100
PIXELCNN_HEADERS = (
    "Model",
    "Batch size",
    "`sample` (ms)",
    "Speedup over naive",
    "Speedup over cached",
    "Speedup over eager wavefront",
    "`sample` / `log_prob`",
)
FLOW_HEADERS = ("Model", "Batch size", "`sample` (ms)", "Speedup", "`log_prob` (ms)", "Speedup")


def build_eager_entries(name: str) -> dict[str, nn.Module]:
    """Build the module of each entry point of recipe `name`, without scripting it."""
    recipe = RECIPES[name]
    export = recipe.build_export(recipe.build_network().eval())
    return {entry.name: module for entry, module in export.entries}


def measure_eager_seconds(
    module: nn.Module, model: zoo.Model, entry_name: str, batch_size: int
) -> float:
    inputs = create_random_inputs(model.card.get_entry(entry_name), batch_size, 1)
    return measure_median_seconds(module, *map(torch.from_numpy, inputs.values()))


def benchmark_pixelcnn(name: str) -> Iterator[list[object]]:
    model, modules = zoo.load(name, task=PixelCNN), build_eager_entries(name)
    image_size, sampler = model.image_shape[0], modules["sample"]
    cached_sampler = sampler
    if isinstance(sampler, WavefrontSampler):  # with this skew, each wavefront is one pixel
        cached_sampler = WavefrontSampler(sampler.network, skew=image_size + 1)
    for batch_size in BATCH_SIZES:
        measure_eager = partial(measure_eager_seconds, model=model, batch_size=batch_size)
        sample_seconds = measure_median_seconds(model.sample, batch_size)
        naive_seconds = image_size**2 * measure_eager(modules["score"], entry_name="score")
        cached_seconds = measure_eager(cached_sampler, entry_name="sample")
        wavefront_speedup = ""
        if sampler is not cached_sampler:
            wavefront_speedup = (
                f"{measure_eager(sampler, entry_name='sample') / sample_seconds:.1f}"
            )
        log_prob_seconds = measure_median_seconds(model.log_prob, model.sample(batch_size))
        yield [
            f"`{name}`",
            batch_size,
            format_milliseconds(sample_seconds),
            f"{naive_seconds / sample_seconds:,.0f}",
            f"{cached_seconds / sample_seconds:.1f}",
            wavefront_speedup,
            f"{sample_seconds / log_prob_seconds:.2f}",
        ]


def benchmark_flow(name: str) -> Iterator[list[object]]:
    model, modules = zoo.load(name), build_eager_entries(name)
    assert isinstance(model, ImageFlow | Flow2D)
    for batch_size in BATCH_SIZES:
        seconds_by_entry = {
            "decode": measure_median_seconds(model.sample, batch_size),
            "encode": measure_median_seconds(model.log_prob, model.sample(batch_size)),
        }
        row: list[object] = [f"`{name}`", batch_size]
        for entry_name, seconds in seconds_by_entry.items():
            eager_seconds = measure_eager_seconds(
                modules[entry_name], model, entry_name, batch_size
            )
            row += [format_milliseconds(seconds), f"{eager_seconds / seconds:.1f}"]
        yield row


def report_decompression() -> None:
    codec, pixelcnn = zoo.load("codec-mnist"), zoo.load("pixelcnn-gated-mnist")
    compressed = codec.compress(pixelcnn.sample(COMPRESSED_IMAGE_COUNT, seed=0))
    decompress_seconds = measure_median_seconds(codec.decompress, compressed)
    sample_seconds = measure_median_seconds(pixelcnn.sample, COMPRESSED_IMAGE_COUNT)
    print(
        f"Decompressing {COMPRESSED_IMAGE_COUNT} digits takes "
        f"{format_milliseconds(decompress_seconds)} ms, which is "
        f"{decompress_seconds / sample_seconds:.2f} times the "
        f"{format_milliseconds(sample_seconds)} ms of sampling as many."
    )


@torch.inference_mode()
def main() -> None:
    rows = [row for name in zoo.list_models("pixelcnn-*") for row in benchmark_pixelcnn(name)]
    print(format_markdown_table(PIXELCNN_HEADERS, rows))
    rows = [row for name in FLOW_NAMES for row in benchmark_flow(name)]
    print(format_markdown_table(FLOW_HEADERS, rows))
    report_decompression()


if __name__ == "__main__":
    main()
