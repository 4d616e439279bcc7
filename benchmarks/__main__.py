"""Run benchmarks, print their tables, and write them into docs/speed.md."""

import argparse
import platform
import re
import subprocess
import sys
import time
from importlib.metadata import version

import torch

from zoo.paths import PROJECT_ROOT
from zoo.runtime.threads import count_usable_cores

SPEED_PAGE_PATH = PROJECT_ROOT / "docs" / "speed.md"
MACHINE_SECTION = "machine"
BENCHMARK_NAMES = (
    "pages",
    "load_test",
    "interfaces",
    "depth",
    "imagenet",
    "runtimes",
    "likelihood",
    "tarflow",
    "translation",
    "translation_engines",
    "energy",
    "engine",
)


def describe_machine() -> str:
    """Name the CPU and the runtimes. VNNI decides whether int8 is faster than float32."""
    capabilities = torch.cpu.get_capabilities()
    has_vnni = capabilities.get("avx512_vnni") or capabilities.get("avx_vnni")
    cpu_name = capabilities.get("cpu_name") or platform.machine()
    return (
        f"Measured on {count_usable_cores()} cores of {cpu_name} "
        f"{'with' if has_vnni else 'without'} VNNI, with PyTorch {version('torch')} and "
        f"ONNX Runtime {version('onnxruntime')}."
    )


def split_page(section: str) -> tuple[str, str, str]:
    """Split the page into the text before, inside and after `<!-- section --> ... <!-- / -->`."""
    pattern = rf"(.*<!-- {section} -->)(.*?)(<!-- / -->.*)"
    match = re.fullmatch(pattern, SPEED_PAGE_PATH.read_text("utf-8"), re.DOTALL)
    if match is None:
        raise ValueError(f"{SPEED_PAGE_PATH} has no section <!-- {section} -->.")
    return match[1], match[2].strip(), match[3]


def write_section(section: str, content: str) -> None:
    before, _, after = split_page(section)
    SPEED_PAGE_PATH.write_text(f"{before}\n\n{content}\n\n{after}", "utf-8")


def run_benchmark(name: str) -> str:
    """Return the Markdown that benchmark `name` prints.

    Each benchmark has its own process, so that no library's threads outlive it.
    """
    start_time = time.perf_counter()
    command = [sys.executable, "-X", "utf8", "-m", f"benchmarks.{name}"]
    output = subprocess.check_output(command, cwd=PROJECT_ROOT, encoding="utf-8").strip()
    print(f"## {name} ({time.perf_counter() - start_time:.0f} s)\n\n{output}\n", flush=True)
    return output


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", choices=BENCHMARK_NAMES, help="default: all")
    parser.add_argument("--no-write", action="store_true", help="leave docs/speed.md unchanged")
    options = parser.parse_args()

    names = options.names or BENCHMARK_NAMES
    machine, recorded_machine = describe_machine(), split_page(MACHINE_SECTION)[1]
    is_subset = set(names) != set(BENCHMARK_NAMES)
    if is_subset and not options.no_write and recorded_machine not in ("", machine):
        parser.error(
            f"docs/speed.md is from another machine ({recorded_machine}) "
            "Run all benchmarks, or pass --no-write."
        )

    print(f"{machine}\n", flush=True)
    outputs = {}
    try:
        for name in names:
            outputs[name] = run_benchmark(name)
    finally:
        # After a failure, keep the finished tables unless the page would then mix two machines.
        is_consistent = recorded_machine in ("", machine) or len(outputs) == len(BENCHMARK_NAMES)
        if outputs and is_consistent and not options.no_write:
            for section, content in (outputs | {MACHINE_SECTION: machine}).items():
                write_section(section, content)


if __name__ == "__main__":
    main()
