"""Peak memory of the commands, as their input grows tenfold."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from zoo.paths import PROJECT_ROOT

MAX_GROWTH = 1.5
# The peak of the address space after exec. `ru_maxrss` would include the peak of pytest's process.
PROGRAM = """
import re, sys, zoo.cli
assert zoo.cli.main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def measure_peak_megabytes(arguments, directory, input_count):
    directory.mkdir()
    for index in range(input_count):
        pixels = np.roll(255 * np.eye(28, dtype=np.uint8), index, 0)
        Image.fromarray(pixels).save(directory / f"{index}.png")
    text = "".join(f"I have {index} old books.\n" for index in range(input_count))
    arguments = arguments.format(directory=directory, count=input_count).split()
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM, *arguments],
        input=text,
        cwd=PROJECT_ROOT,
        env=os.environ | {"OMP_NUM_THREADS": "2"},
        capture_output=True,
        text=True,
        check=True,
    )
    return int(result.stdout.split()[-1]) // 1024


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("arguments", "input_count"),
    [
        ("score {directory}", 8),
        *(
            pytest.param(*case, marks=pytest.mark.release)
            for case in (
                ("score {directory}", 100),
                ("score --novelty {directory}", 20),
                ("score -m flow-mnist {directory}", 20),
                ("classify {directory}", 100),
                ("compress {directory} -o {directory}/images.lzoo", 100),
                ("sample -n {count} -o {directory}/samples.npy", 20),
                ("translate -m seq2seq-transformer", 100),
            )
        ),
    ],
)
def test_peak_memory_is_bounded(arguments, input_count, tmp_path):
    small, large = (
        measure_peak_megabytes(arguments, tmp_path / str(count), count)
        for count in (input_count, 10 * input_count)
    )
    print(f"{arguments}: {small} MB for {input_count} inputs, {large} MB for ten times as many")
    assert large < MAX_GROWTH * small
