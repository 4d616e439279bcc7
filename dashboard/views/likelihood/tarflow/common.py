"""The control and the code paths that the TarFlow views share."""

from zoo.tasks import TarFlow

from .... import controls

NETWORK_FILE = "zoo/networks/likelihood/tarflow.py"
TRAINING_DIRECTORY = "training/likelihood/tarflow"


def render_tarflow_selectbox() -> TarFlow:
    return controls.render_model_selectbox("tarflow", TarFlow, "tarflow-mnist")
