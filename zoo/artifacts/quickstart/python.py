"""Quick starts in Python."""

from ..card import TORCHSCRIPT_FILE, Card
from ..snippets import format_path_literal
from .program import (
    INPUT_FILE,
    OUTPUT_FILE,
    SENTENCE,
    TOKENIZER_FILE,
    TOP_COUNT,
    Program,
    ProgramInput,
    join_paragraphs,
    plan_program,
)


def generate_onnxruntime_quickstart(card: Card) -> str:
    """Return a Python script that does the model's main job on ONNX Runtime."""
    program = plan_program(card)
    feeds = ", ".join(f'"{spec.name}": {spec.name}' for spec in program.entry.inputs)
    graph_path = format_path_literal(card, program.entry.onnx_file)
    return 'import os\n\nos.environ["ORT_DISABLE_TELEMETRY"] = "1"\n\n' + _format_python(
        card,
        program,
        "import onnxruntime",
        f"session = onnxruntime.InferenceSession({graph_path})\n"
        f"outputs = session.run(None, {{{feeds}}})",
    )


def generate_torchscript_quickstart(card: Card) -> str:
    """Return a Python script that does the model's main job with `torch.jit.load`."""
    program = plan_program(card)
    arguments = ", ".join(spec.name for spec in program.entry.inputs)
    return _format_python(
        card,
        program,
        "import torch  # before 2.16; for later versions, see `landmark-zoo export --format pt2`",
        f"model = torch.jit.load({format_path_literal(card, TORCHSCRIPT_FILE)})\n"
        f"inputs = map(torch.tensor, [{arguments}])\n"
        f"outputs = [output.numpy() for output in model.{program.entry.name}(*inputs)]",
    )


def _format_python(card: Card, program: Program, runtime_import: str, call: str) -> str:
    imports, lines = ["import numpy as np", runtime_import], []
    if program.output_kind == "classes":
        imports.insert(0, "import json\n")
    if program.has_input("image"):
        imports.append("from PIL import Image, ImageOps")
    elif program.uses_images:
        imports.append("from PIL import Image")
    if program.has_input("text"):
        imports.append("from sentencepiece import SentencePieceProcessor")
        lines.append(
            f"tokenizer = SentencePieceProcessor({format_path_literal(card, TOKENIZER_FILE)})"
        )
    if program.has_input("uniform", "normal"):
        lines.append("rng = np.random.default_rng(0)")
    lines += map(_format_python_input, program.inputs)
    targets = ", ".join(spec.name for spec in program.entry.outputs)
    return join_paragraphs(
        imports, lines, [call, f"[{targets}] = outputs"], _format_python_output(card, program)
    )


def _format_python_input(item: ProgramInput) -> str:
    name, dtype, shape = item.spec.name, f"np.{item.spec.dtype}", tuple(item.shape)
    match item.kind:
        case "image":
            mode = "RGB" if len(shape) == 4 else "L"
            note = "" if mode == "RGB" else "  # light on a black background"
            bleed = ", bleed=0.025" if item.spec.preprocessing == "imagenet" else ""
            return (
                f'image = ImageOps.exif_transpose(Image.open("{INPUT_FILE}"))'
                f'.convert("{mode}"){note}\n'
                f"{name} = np.array(ImageOps.fit(image, {shape[1:3]}{bleed}))[None]"
            )
        case "text":
            return f'{name} = np.array([tokenizer.encode("{SENTENCE}", add_eos=True)], {dtype})'
        case "constant":
            value = f"np.full({shape}, {item.constant:g}, {dtype})"
        case "uniform":
            value = f"rng.uniform({item.bounds[0]:g}, {item.bounds[1]:g}, {shape}).astype({dtype})"
        case "normal":
            value = f"rng.standard_normal({shape}, {dtype})"
    return f"{name} = {value}  # {' '.join(item.spec.description.split())}"


def _format_python_output(card: Card, program: Program) -> list[str]:
    spec = program.entry.outputs[0]
    match program.output_kind:
        case "classes":
            return [
                f'with open({format_path_literal(card, "card.json")}, encoding="utf-8") as card:',
                '    labels = json.load(card)["labels"]',
                f"for index in np.argsort(-probabilities[0])[:{TOP_COUNT}]:",
                '    print(f"{labels[index]}: {probabilities[0, index]:.1%}")',
            ]
        case "text":
            return ["print(tokenizer.decode(tokens[0, 0].tolist()))  # the best hypothesis"]
        case "images":
            conversion = "images = (127.5 * pixels + 128).clip(0, 255).astype(np.uint8)"
            return [
                *([] if spec.dtype == "uint8" else [conversion]),
                f'Image.fromarray(np.concatenate(images, 1)).save("{OUTPUT_FILE}")',
                f'print("Wrote {OUTPUT_FILE}")',
            ]
        case "arrays":
            return [
                f'print("{spec.name}:", {spec.name}.round(3))'
                for spec in (*program.printed_inputs, *program.printed_outputs)
            ]
