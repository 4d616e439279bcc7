"""python -m benchmarks.energy

Times an energy model and a JEPA through `zoo` on both backends, against the same networks in eager
PyTorch. The eager networks are untrained, which does not affect their speed.
"""

from functools import partial

import numpy as np
import torch

import zoo
from training.catalogue import RECIPES
from training.reporting.markdown import format_markdown_table

from .backend_comparison import COMPARISON_HEADERS, compare_backends

BATCH_SIZES = (1, 64)


def benchmark_embedding(batch_size: int) -> list[object]:
    images = np.random.default_rng(0).integers(0, 256, (batch_size, 28, 28), np.uint8)
    encoder = RECIPES["jepa-vicreg"].build_network().eval().encoder
    cells = compare_backends(
        partial(encoder, torch.from_numpy(images)),
        lambda backend: partial(zoo.load("jepa-vicreg", backend).embed, images),
    )
    return ["`jepa-vicreg`", "`embed`", batch_size, *cells]


def benchmark_inference(batch_size: int) -> list[object]:
    x = np.random.default_rng(0).uniform(-1, 1, batch_size).astype(np.float32)
    network = RECIPES["ebm-free-form-nll"].build_network().eval()
    inputs, candidates = torch.from_numpy(x)[:, None], torch.linspace(-0.5, 1.5, 401)[None]
    cells = compare_backends(
        lambda: network(inputs, candidates).argmin(1),
        lambda backend: partial(zoo.load("ebm-free-form-nll", backend).infer, x),
    )
    return ["`ebm-free-form-nll`", "`infer`", batch_size, *cells]


@torch.inference_mode()
def main() -> None:
    rows = [
        run_benchmark(batch_size)
        for run_benchmark in (benchmark_embedding, benchmark_inference)
        for batch_size in BATCH_SIZES
    ]
    print(format_markdown_table(("Model", "Method", "Batch size", *COMPARISON_HEADERS), rows))


if __name__ == "__main__":
    main()
