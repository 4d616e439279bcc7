"""`python -m training.results` regenerates docs/results.md."""

from .reporting.results import RESULTS_PATH, render_results

if __name__ == "__main__":
    RESULTS_PATH.write_text(render_results(), encoding="utf-8")
