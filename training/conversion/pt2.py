"""A model as `torch.export` programs, captured by the installed PyTorch."""

from pathlib import Path

from zoo.model import Model

from ..networks import configure_recipe, restore_network
from .loops import LOOPS
from .lstm import replace_lstms
from .programs import create_examples, serialize_program

DRIVER_FILE = "driver.py"
_DRIVERS_DIRECTORY = Path(__file__).with_name("drivers")


def convert_to_pt2(model: Model) -> dict[str, bytes]:
    """Return, by file name, `<entry>.pt2` for each entry, or its steps and `DRIVER_FILE`.

    The arithmetic is float32, also for an entry that the model's own files run in int8.
    """
    card = model.card
    network = restore_network(card, model.store).requires_grad_(False)
    replace_lstms(network)
    export = configure_recipe(card).build_export(network)
    entries = {entry.name: (entry, module.eval()) for entry, module in export.entries}
    files, programs = {}, {}
    if loop := LOOPS.get(card.task):
        files[DRIVER_FILE] = (_DRIVERS_DIRECTORY / loop.driver_file).read_bytes()
        programs = loop.serialize_steps(entries)
    for name, (entry, module) in entries.items():
        if not (loop and name in loop.entry_names):
            programs[name] = serialize_program(module, module.forward, create_examples(entry))
    return files | {f"{name}.pt2": content for name, content in programs.items()}
