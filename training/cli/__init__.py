"""Train models, export them to TorchScript and ONNX, evaluate the files, and write the cards.

  python -m training resnet-20 --quick            a smoke test, in seconds
  python -m training "resnet-*" "plain-*"         a queue, with one process for each core
  python -m training flow-mnist --set epochs=30   other settings, written to my-zoo/
  python -m training resnet-20 --from photos      custom data, one subdirectory for each class
  python -m training resnet-20 --pretrained --from photos      fine-tune the bundled model
  torchrun --nproc-per-node 4 -m training resnet-56

Run the same command again to resume, or to export a finished run without retraining it.
"""

import argparse
import sys
from pathlib import Path

from zoo.errors import InputError, ZooError
from zoo.io.text import ENCODING_HELP
from zoo.paths import BUNDLED_MODELS_DIRECTORY, IS_INSTALLED

from ..data.cache import get_cache_directory
from ..data.custom import CustomData

SMOKE_TEST_ROWS = 96
CUSTOM_ZOO_DIRECTORY = "my-zoo"


def main(arguments: list[str] | None = None, prog: str = "python -m training") -> int:
    """Run the command, and return its exit status."""
    parser = _create_parser(prog)
    options = parser.parse_args(arguments)
    if not (options.names or options.list):
        parser.error("name a recipe or a study. --list shows them all.")
    try:
        return _list_recipes(options.names) if options.list else _train_recipes(options)
    except (ZooError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        advice = "" if options.is_smoke_test else " The same command resumes from the checkpoint."
        print(f"\nInterrupted.{advice}", file=sys.stderr)
        return 130


def _create_parser(prog: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog, description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_argument = parser.add_argument
    add_argument("names", nargs="*", metavar="NAME", help="a recipe or a study; wildcards work")
    add_argument("--list", action="store_true", help="show the names, and each NAME's settings")
    add_argument(
        "--data",
        type=_parse_path,
        dest="data_directory",
        metavar="DIR",
        help="the directory of the public datasets (default: the cache)",
    )
    add_argument(
        "--from",
        type=_parse_path,
        dest="custom_data_path",
        metavar="PATH",
        help="train on a directory of images, or on a TSV or CSV of sentence pairs",
    )
    add_argument(
        "--columns",
        type=_parse_columns,
        metavar="SOURCE,TARGET",
        help="the two columns of the table, by name or by number from 1 (default: detected)",
    )
    add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        dest="has_header",
        help="whether the table has a header (default: detected)",
    )
    add_argument("--encoding", help=ENCODING_HELP)
    add_weights_argument = parser.add_mutually_exclusive_group().add_argument
    add_weights_argument(
        "--pretrained", action="store_true", help="start from the weights of the bundled NAME"
    )
    add_weights_argument(
        "--weights", metavar="MODEL", help="start from the weights of this model or directory"
    )
    add_argument("--name", dest="model_name", metavar="NAME", help="the name of the new model")
    add_argument(
        "--out",
        type=_parse_path,
        dest="output_directory",
        metavar="DIR",
        help=f"the zoo to write to (default: {CUSTOM_ZOO_DIRECTORY}, or exported for an "
        "unmodified recipe in a checkout)",
    )
    add_argument(
        "--set",
        type=_parse_override,
        action="append",
        default=[],
        dest="overrides",
        metavar="KEY=VALUE",
        help="override a setting",
    )
    add_argument(
        "--quick",
        action="store_true",
        dest="is_smoke_test",
        help="a smoke test that takes seconds, written to the cache by default",
    )
    add_argument("--force", action="store_true", help="replace a model that another run wrote")
    add_checkpoint_argument = parser.add_mutually_exclusive_group().add_argument
    add_checkpoint_argument("--restart", action="store_true", help="ignore earlier checkpoints")
    add_checkpoint_argument(
        "--resume", action="store_true", help="use the checkpoint even if the code has changed"
    )
    add_argument("--jobs", type=int, metavar="N", help="parallel runs (default: one per CPU core)")
    return parser


def _parse_path(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _parse_override(text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, got {text!r}")
    return name, value


def _parse_columns(text: str) -> tuple[str, str]:
    names = [name.strip() for name in text.split(",")]
    if len(names) != 2 or not all(names):
        raise argparse.ArgumentTypeError(f"expected SOURCE,TARGET, got {text!r}")
    return names[0], names[1]


def _create_custom_data(options: argparse.Namespace) -> CustomData | None:
    path = options.custom_data_path
    custom_data = CustomData(path, options.columns, options.has_header, options.encoding)
    if path is None and (table_options := custom_data.format_table_options()):
        raise InputError(f"{table_options[0]} needs --from with a table of sentence pairs.")
    return custom_data if path else None


def _get_default_output_directory(options: argparse.Namespace) -> Path:
    """Only an unmodified recipe, run in a checkout, replaces a bundled model."""
    if options.is_smoke_test:
        return get_cache_directory("quick")
    is_modified = options.overrides or options.custom_data_path or options.model_name
    if IS_INSTALLED or is_modified or options.pretrained or options.weights is not None:
        return Path(CUSTOM_ZOO_DIRECTORY).resolve()
    return BUNDLED_MODELS_DIRECTORY


def _list_recipes(patterns: list[str]) -> int:
    from msgspec.structs import asdict

    from ..catalogue import RECIPES, expand_patterns  # imports torch, which --help does not need

    for name in expand_patterns(patterns or ["*"]):
        print(f"{name:30} {RECIPES[name].get_summary() if name in RECIPES else 'A study.'}")
        if patterns and name in RECIPES:
            for key, value in asdict(RECIPES[name].settings).items():
                print(f"  {key}={value}")
    return 0


def _train_recipes(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from ..catalogue import expand_patterns
    from ..data.store import DatasetStore
    from ..engine.checkpoint import ResumePolicy
    from .jobs import Job
    from .restarts import begin_restart, finish_restart
    from .workers import get_default_worker_count, run_jobs

    names = expand_patterns(options.names)
    if options.model_name and len(names) > 1:
        raise InputError(f"--name names one model, and this command would train {len(names)}.")
    store = DatasetStore(
        options.data_directory or get_cache_directory("data"),
        max_rows=SMOKE_TEST_ROWS if options.is_smoke_test else None,
    )
    is_disposable = options.is_smoke_test and not options.output_directory
    jobs = [
        Job(
            name=name,
            output_directory=options.output_directory or _get_default_output_directory(options),
            store=store,
            overrides=dict(options.overrides),
            resume_policy=ResumePolicy(allows_other_code=options.resume),
            force=options.force or is_disposable,
            custom_data=_create_custom_data(options),
            model_name=options.model_name,
            pretrained=options.pretrained,
            weights=options.weights,
        )
        for name in names
    ]
    for job in jobs:
        job.validate_options()
    if options.restart:
        jobs = begin_restart(jobs)
    exit_status = 0
    for result in run_jobs(jobs, options.jobs or get_default_worker_count()):
        if result.succeeded:
            tqdm.write(result.message)
        else:
            tqdm.write(f"error: {result.message}", sys.stderr)
            exit_status = 1
    if exit_status == 0:
        finish_restart(jobs)
    return exit_status
