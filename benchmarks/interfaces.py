"""python -m benchmarks.interfaces

Times every model through the Python API. The slowest model of each task is then timed at three
batch sizes, and through the command line if a subcommand runs it. Linux only.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

import zoo
from dashboard.example_images import load_cifar10_examples, load_fashion_mnist_examples
from training.data.corpora import TATOEBA, group_references
from training.data.store import DatasetStore
from training.reporting.markdown import format_markdown_table
from zoo.array_types import Pixels
from zoo.runtime.parity import load_golden
from zoo.tasks import Classifier, Codec, ImageDensity, Translator

from .measurement import format_number, measure_median_seconds

TYPICAL_BATCH_SIZE = 50
BATCH_SIZES = (1, TYPICAL_BATCH_SIZE, 10 * TYPICAL_BATCH_SIZE)
SUBCOMMANDS = {
    "classification": "classify",
    "pixelcnn": "score",
    "image-flow": "score",
    "codec": "compress",
    "translation": "translate",
}
COMMAND_SCRIPT = """
import sys, zoo.cli, benchmarks.measurement
assert zoo.cli.main() == 0
print(benchmarks.measurement.read_memory_mb(), file=sys.stderr)
"""


@cache
def sample_sentences(count: int) -> list[str]:
    sentences = list(group_references(TATOEBA.load_pairs(DatasetStore(), "validation")))
    return random.Random(count).sample(sentences, count)


def load_images(model: zoo.Model, count: int) -> Pixels:
    is_rgb = model.card.entries[0].inputs[0].shape[-1] == 3
    images = (load_cifar10_examples() if is_rgb else load_fashion_mnist_examples())[0]
    return images[np.arange(count) % len(images)]


def create_api_call(model: zoo.Model, batch_size: int) -> Callable[[], object]:
    """Bind the method behind the model's subcommand, or else its first entry on golden inputs."""
    match model:
        case Translator():
            return partial(model.translate, sample_sentences(batch_size))
        case Classifier():
            return partial(model.predict, load_images(model, batch_size))
        case ImageDensity():
            return partial(model.bits_per_dim, load_images(model, batch_size))
        case Codec():
            return partial(model.compress, load_images(model, batch_size))
    entry = model.card.entries[0]
    inputs = {
        name: array[np.arange(batch_size) % len(array)] if array.ndim else array
        for name, array in load_golden(model, entry)[0].items()
    }
    return partial(model.run, entry.name, **inputs)


def measure_api_milliseconds(name: str, batch_size: int) -> float:
    call = create_api_call(zoo.load(name), batch_size)
    return 1000 * measure_median_seconds(call, min_total_seconds=0.1)


def measure_command(model: zoo.Model, batch_size: int) -> tuple[float, float]:
    """Return the subcommand's seconds from launch to exit, and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as directory:
        if isinstance(model, Translator):
            Path(directory, "input.txt").write_text(
                "\n".join(sample_sentences(batch_size)), "utf-8"
            )
            inputs = ["-f", "input.txt"]
        else:
            for index, image in enumerate(load_images(model, batch_size)):
                Image.fromarray(image).save(Path(directory, f"{index}.png"))
            inputs = ["."]
        arguments = [SUBCOMMANDS[model.card.task], "-m", model.card.name, *inputs]
        command = [sys.executable, "-c", COMMAND_SCRIPT, *arguments]
        start_time = time.perf_counter()
        process = subprocess.run(command, cwd=directory, capture_output=True, check=True)
        return time.perf_counter() - start_time, float(process.stderr.splitlines()[-1])


def format_series(values: Iterable[float]) -> str:
    return " / ".join(map(format_number, values))


def benchmark_task(task: str, names: list[str]) -> list[object]:
    slowest = max(names, key=partial(measure_api_milliseconds, batch_size=TYPICAL_BATCH_SIZE))
    api_times = [measure_api_milliseconds(slowest, batch_size) for batch_size in BATCH_SIZES]
    commands = [measure_command(zoo.load(slowest), n) for n in BATCH_SIZES if task in SUBCOMMANDS]
    return [
        task,
        len(names),
        f"`{slowest}`",
        format_series(api_times),
        format_series(seconds for seconds, _ in commands),
        format_series(memory_mb for _, memory_mb in commands),
    ]


def main() -> None:
    names_by_task = defaultdict(list)
    for name in zoo.list_models():
        names_by_task[zoo.read_card(name).task].append(name)
    rows = [benchmark_task(task, names) for task, names in names_by_task.items()]
    api_header = f"API (ms) for {format_series(BATCH_SIZES)}"
    headers = ("Task", "Models", "Slowest model", api_header, "Command (s)", "Peak memory (MB)")
    print(format_markdown_table(headers, rows))


if __name__ == "__main__":
    main()
