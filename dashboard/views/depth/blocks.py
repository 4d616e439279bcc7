"""The control and the clickable chart that select a network's ablated blocks."""

from collections.abc import Collection, Mapping, Sequence

import altair as alt
import pandas as pd

from ... import charts, controls, palette, view_state

ACTIVE, ABLATED = "active", "ablated"
STATE_COLORS = {ACTIVE: palette.MODEL, ABLATED: palette.REFERENCE}


def render_block_multiselect(key: str, block_count: int, default: Sequence[int]) -> list[int]:
    """Return the indices of the ablated blocks."""
    options, default_ids = list(map(str, range(block_count))), list(map(str, default))
    return list(map(int, controls.render_multiselect("Ablated blocks", key, options, default_ids)))


def toggle_block(key: str, default: Sequence[int], clicked: Mapping[str, object]) -> None:
    """Apply a click on `plot_blocks` to the control with `key` and `default`."""
    view_state.toggle_option(key, str(clicked["block"]), list(map(str, default)))


def plot_blocks(block_count: int, ablated_blocks: Collection[int]) -> alt.LayerChart:
    states = [ABLATED if block in ablated_blocks else ACTIVE for block in range(block_count)]
    table = pd.DataFrame({"block": range(block_count), "state": states})
    title = charts.create_title("Click a block to ablate or restore it")
    base = alt.Chart(table, width=830, height=34, title=title).encode(
        alt.X("block:O", axis=None).scale(paddingInner=0.12)
    )
    tiles = base.mark_rect(cursor="pointer", cornerRadius=4).encode(
        charts.encode_color("state", STATE_COLORS, legend=False),
        opacity=alt.when(state=ACTIVE).then(alt.value(1)).otherwise(alt.value(0.4)),
    )
    font_size = min(14, 520 // block_count)  # ResNet-152 has 50 blocks
    numbers = base.mark_text(color="white", fontSize=font_size, cursor="pointer").encode(
        text="block:O"
    )
    # Including `state` makes a second click on the same block a new selection.
    clicked = alt.selection_point(name="clicked", fields=["block", "state"])
    return tiles.add_params(clicked) + numbers
