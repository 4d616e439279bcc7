"""The HTML download of the displayed view.

Recording replaces Streamlit's process-wide runtime, so the server runs this module in a subprocess.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

import zoo

from ..presentation.deck import Slide

MAX_VARIANTS = 24  # fewer than for a talk, because a user waits for the download
TIMEOUT_SECONDS = 600

_export_lock = threading.Lock()  # each subprocess loads its own models, so only one runs at a time


def export_view(slide: Slide, objects: Mapping[str, object]) -> bytes:
    """Return the HTML file of `slide`, whose view has the drawings and uploads in `objects`."""
    search_paths = str(Path(zoo.__file__).parents[1]), os.environ.get("PYTHONPATH")
    with _export_lock:
        return subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((slide, objects)),
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search_paths))},
            timeout=TIMEOUT_SECONDS,
            check=True,
        ).stdout


def main() -> None:
    from .document import build_document  # not at the top, to keep the server's startup fast
    from .recording import record_slide

    slide, objects = pickle.load(sys.stdin.buffer)
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    content = record_slide(slide, MAX_VARIANTS, objects)
    output.write(build_document([content], "view"))
    output.flush()


if __name__ == "__main__":
    main()
