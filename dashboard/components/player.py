"""The replay player, which animates a chart in the browser through its `frame` parameter."""

from collections.abc import Sequence
from typing import cast

import altair as alt

from .. import view_state
from ..backend import BACKEND_KEY
from ..view import Chart
from . import register_component

# Vega filter expressions, for tables with a "frame" column.
CURRENT_FRAME = "datum.frame == frame"
UP_TO_CURRENT_FRAME = "datum.frame <= frame"


def add_frame_parameter[C: Chart](chart: C, frame_count: int, initial_frame: int = -1) -> C:
    """Add the player's parameter to a copy. A negative `initial_frame` counts from the end."""
    slider = alt.binding_range(min=0, max=frame_count - 1, step=1)
    parameter = alt.VariableParameter(name="frame", value=initial_frame % frame_count, bind=slider)
    animated = chart.copy(deep=False)  # `add_params` copies every layer several times
    animated.params = [parameter, *(chart.params if isinstance(chart.params, list) else [])]
    return cast("C", animated)


def render_player(captions: Sequence[str], initial_frame: int) -> None:
    """Render the play button and the position slider, with one caption per frame."""
    session = view_state.get_session()
    data = {
        "captions": list(captions),
        "initialFrame": initial_frame % len(captions),
        "frameParameter": view_state.FRAME_PARAMETER,
        "backendParameter": BACKEND_KEY,
        "urlRevision": [session.load_count, session.save_count],  # new data reads the URL again
    }
    register_component("player")(data=data, key="player")
