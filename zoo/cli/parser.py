"""The subcommands and their options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from ..imagenet import DEFAULT_RESNET
from ..io.text import ENCODING_HELP
from ..paths import DEFAULT_TALK_PATH
from ..runtime.backends import BACKENDS
from ..tasks.codec import FILE_SUFFIX
from ..tasks.translator import DEFAULT_BEAM
from ..version import __version__
from .compression import run_compress, run_decompress
from .dashboard import run_dashboard
from .export import FORMATS, run_export
from .files import parse_image_output_path
from .importing import run_import
from .inference import run_classify, run_sample, run_score, run_translate
from .inspection import run_info, run_list, run_verify
from .slides import DEFAULT_MAX_VARIANTS, parse_slides_output_path, parse_variant_count, run_slides

IMAGES_HELP = "image files, directories of them, or - for standard input"


def build_parser() -> ArgumentParser:
    """Return the parser. Its result has a `handler`, which runs the selected subcommand."""
    parser = ArgumentParser(
        "landmark-zoo",
        description="Explore and run trained models of four landmark ideas of deep learning.",
        epilog="Exit status: 0 for success, 1 for an error, 2 for incorrect usage.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(
        name: str, handler: Callable[[Namespace], int], description: str, *, has_json: bool = True
    ) -> ArgumentParser:
        command = subparsers.add_parser(name, help=description, description=description)
        command.set_defaults(handler=handler)
        command.add_argument("--zoo", type=Path, metavar="DIR", help="a custom zoo directory")
        if has_json:
            command.add_argument("--json", action="store_true", help="print the result as JSON")
        return command

    command = add_command("dashboard", run_dashboard, "start the dashboard", has_json=False)
    command.add_argument("--port", type=int, help="default: 8501, or the next free port")
    command.add_argument("--address", help="0.0.0.0 allows remote clients (default: localhost)")
    command.add_argument(
        "--talk",
        type=Path,
        nargs="?",
        const=DEFAULT_TALK_PATH,
        metavar="FILE",
        help="check every slide of FILE, or of the bundled talk, and preload its models",
    )

    description = "write a talk as one offline HTML file, or as a PDF handout"
    command = add_command("slides", run_slides, description, has_json=False)
    command.add_argument(
        "talk",
        type=Path,
        nargs="?",
        default=DEFAULT_TALK_PATH,
        metavar="TALK",
        help="a talk file (default: the bundled talk)",
    )
    _add_output_options(command, "an .html or .pdf file", "talk.html", parse_slides_output_path)
    command.add_argument(
        "--variants",
        type=parse_variant_count,
        default=DEFAULT_MAX_VARIANTS,
        metavar="N",
        help="precompute at most N settings of each slide's controls (default: %(default)s)",
    )
    command.add_argument(
        "--no-notes", dest="notes", action="store_false", help="leave out the speaker notes"
    )
    command.add_argument(
        "--browser", metavar="PATH", help="Chromium, Chrome or Edge, for a PDF (default: search)"
    )

    command = add_command("list", run_list, "list the models")
    command.add_argument("pattern", nargs="?", default="*", help='a wildcard, such as "resnet-*"')

    command = add_command("info", run_info, "print a model's card")
    command.add_argument("name")

    command = add_command("verify", run_verify, "check checksums and golden outputs")
    _add_backend_option(command)
    command.add_argument(
        "patterns", nargs="*", default=["*"], metavar="NAME", help="default: every model"
    )

    command = add_command("classify", run_classify, "classify images")
    _add_model_options(command, "resnet-20")
    command.add_argument("inputs", nargs="+", metavar="IMAGE", help=IMAGES_HELP)
    command.add_argument(
        "--top", type=int, metavar="K", help="print the K most probable classes (default: 1)"
    )

    command = add_command("sample", run_sample, "sample images from a PixelCNN or a flow")
    _add_model_options(command, "pixelcnn-gated-mnist")
    command.add_argument("-n", type=int, default=16, help="number of samples (default: 16)")
    command.add_argument("--seed", type=int, help="random seed, for reproducible samples")
    command.add_argument("--temperature", type=float, default=1.0, help="0 to 2 (default: 1)")
    command.add_argument("--label", help="a class name, for a class-conditional model")
    command.add_argument(
        "--guidance", type=float, help="0 to 4, for a TarFlow (default: the one on its card)"
    )
    _add_output_options(
        command,
        "a .png image grid, an .npy array, or a new directory",
        "samples.png",
        parse_image_output_path,
    )

    command = add_command(
        "score", run_score, "print bits/dim of images, or log-probabilities of translations"
    )
    _add_model_options(command, "pixelcnn-gated-mnist")
    command.add_argument(
        "inputs", nargs="+", metavar="INPUT", help=f"{IMAGES_HELP}; with --source, translations"
    )
    command.add_argument("--source", metavar="TEXT", help="the source sentence, for a translator")
    command.add_argument(
        "--novelty", action="store_true", help="print a gated PixelCNN's outlier score and verdict"
    )

    command = add_command("translate", run_translate, "translate English to French")
    _add_model_options(command, "seq2seq-large")
    source_group = command.add_mutually_exclusive_group()
    source_group.add_argument("text", nargs="*", default=[], help="default: standard input")
    source_group.add_argument("-f", "--file", type=Path, help="a text file")
    command.add_argument("--encoding", help=ENCODING_HELP)
    command.add_argument(
        "--beam", type=int, default=DEFAULT_BEAM, help=f"beam width (default: {DEFAULT_BEAM})"
    )
    command.add_argument(
        "--line-by-line",
        action="store_true",
        help="translate each line alone, as for a corpus (default: join hard-wrapped lines)",
    )
    _add_output_options(command, "a text file")

    command = add_command("compress", run_compress, "losslessly compress 28 x 28 grayscale images")
    _add_model_options(command, "codec-mnist")
    command.add_argument("inputs", nargs="+", metavar="IMAGE", help=f".npy arrays, {IMAGES_HELP}")
    _add_output_options(
        command, "one file for all images, in order and without file names", f"images{FILE_SUFFIX}"
    )

    command = add_command("decompress", run_decompress, "decompress images")
    _add_model_options(command, "codec-mnist")
    command.add_argument("file", help="a compressed file, or - for standard input")
    _add_output_options(
        command,
        "a new directory of PNG files, an .npy array, or a .png for a single image",
        "images",
        parse_image_output_path,
    )

    description = "convert a published ImageNet ResNet to a model"
    command = subparsers.add_parser("import", help=description, description=description)
    command.set_defaults(handler=run_import)
    command.add_argument(
        "source",
        help=f"{DEFAULT_RESNET.repository} or its depths 18, 34, 101 and 152, which are "
        "downloaded; or a .safetensors or .pth file with torchvision's keys",
    )
    command.add_argument(
        "-o",
        "--out",
        dest="output_directory",
        type=Path,
        metavar="DIR",
        help="a zoo directory (default: the user's data directory, which every command searches)",
    )
    command.add_argument("--name", help="default: imagenet-resnet-DEPTH[-int8]")
    command.add_argument(
        "--int8", action="store_true", help="classify faster, with approximate probabilities"
    )
    command.add_argument("--force", action="store_true", help="replace the model if it exists")
    command.add_argument("--json", action="store_true", help="print the result as JSON")

    command = add_command("export", run_export, "write models in another format", has_json=False)
    command.add_argument("patterns", nargs="+", metavar="NAME", help="a model; wildcards work")
    command.add_argument(
        "--format",
        choices=FORMATS,
        required=True,
        help="; ".join(f"{name}: {description}" for name, description in FORMATS.items()),
    )
    command.add_argument(
        "-o",
        "--out",
        dest="output_directory",
        type=Path,
        required=True,
        metavar="DIR",
        help="each model is written to DIR/NAME",
    )
    command.add_argument("--force", action="store_true", help="let --format zoo replace a model")

    # Listed for --help only: `main` passes its arguments to the parser of `training`.
    subparsers.add_parser("train", help="train and export models; see `train --help`")
    return parser


def _add_backend_option(command: ArgumentParser) -> None:
    command.add_argument("--backend", choices=BACKENDS, default="onnx", help="default: onnx")


def _add_model_options(command: ArgumentParser, default_model: str) -> None:
    command.add_argument("-m", "--model", default=default_model, help=f"default: {default_model}")
    _add_backend_option(command)


def _add_output_options(
    command: ArgumentParser,
    description: str,
    default_path: str | None = None,
    parse_path: Callable[[str], Path] = Path,
) -> None:
    command.add_argument(
        "-o",
        "--out",
        dest="output_path",
        type=parse_path,
        default=default_path,
        metavar="PATH",
        help=f"{description} (default: {default_path or 'standard output'})",
    )
    command.add_argument("--force", action="store_true", help="replace the output if it exists")
