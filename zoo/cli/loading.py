"""Loading the model that `--model`, `--backend` and `--zoo` select."""

from argparse import Namespace

from ..errors import InputError, ZooError
from ..model import Model
from ..registry import list_models, load, read_card
from ..tasks import get_task_class


def load_selected_model[M: Model](options: Namespace, task: type[M], action: str) -> M:
    """Load the selected model. If it is not a `task`, list the models that can do `action`."""

    def supports_task(name: str) -> bool:
        try:
            return issubclass(get_task_class(read_card(name, options.zoo).task), task)
        except ZooError:
            return False

    model: Model = load(options.model, options.backend, options.zoo)
    if not isinstance(model, task):
        alternatives = ", ".join(filter(supports_task, list_models(root=options.zoo))) or "none"
        raise InputError(
            f"{options.model} cannot {action}. Models that can, for --model: {alternatives}."
        )
    return model
