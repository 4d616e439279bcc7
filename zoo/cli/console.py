"""Results on standard output; errors and progress bars on standard error."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence


def track_progress[T](items: Sequence[T], unit: str) -> Iterable[T]:
    """Iterate over `items`. On a terminal, a progress bar appears after one second."""
    from tqdm import tqdm

    return tqdm(items, unit=unit, delay=1, leave=False, disable=None)


def encode_result(options: Namespace, json_value: object, lines: Iterable[str]) -> bytes:
    """Return `json_value` if `--json` is set, and otherwise `lines`, as UTF-8."""
    if options.json:
        lines = [json.dumps(json_value, ensure_ascii=False, indent=2)]
    return "".join(line + os.linesep for line in lines).encode(errors="backslashreplace")


def print_result(options: Namespace, json_value: object, lines: Iterable[str]) -> None:
    """Write `encode_result` as bytes, so that the console's code page cannot drop accents."""
    sys.stdout.flush()
    sys.stdout.buffer.write(encode_result(options, json_value, lines))
    sys.stdout.buffer.flush()


def print_note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_error(message: object) -> None:
    print(f"error: {message}", file=sys.stderr)
