"""The types that define a page, its views, and what a view returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from zoo import InputError

Chart = alt.Chart | alt.LayerChart | alt.HConcatChart | alt.VConcatChart | alt.FacetChart
Tables = Mapping[str, pd.DataFrame]
ClickHandler = Callable[[dict[str, Any]], None]

DIAGRAM_VIEW_ID = "Diagram"
TILE_SIZE = 230  # approximate width and height of a home page chart, in pixels


class MissingInputError(InputError):
    """A view needs a drawing, an upload or a selection. Its message is displayed as a prompt."""


@dataclass(frozen=True)
class Comparison:
    """A metric measured in this project, beside its published value and the citation."""

    metric: str
    ours: str
    published: str
    source: str


@dataclass(frozen=True)
class ViewResult:
    """What a view displays for the current values of its controls.

    Attributes:
        chart: An Altair chart, or a function that renders other Streamlit elements.
        explanation: Markdown shown under the chart. Its numbers come from the measurement.
        provenance: Markdown that says whether the result was recorded or computed, and by what.
        headline: Plain text shown large above the chart.
        frame_captions: One caption per frame, if the chart has the player's `frame` parameter.
        initial_frame: Index of the frame shown first. A negative index counts from the end.
        on_click: Receives the fields of the chart's selection named `clicked`. It sets
            controls with `view_state.update_parameters` or `view_state.open_view`.
        comparisons: Rows of the table of published results.
        render_details: Renders more elements under the explanation.
        expanders: The function that fills each further expander, by its label.
        table: The tidy data for the CSV download. By default it has the chart's own tables.
        get_live_tables: Returns the current data of a live lab, for the CSV download.
        complete: Set if this result is a preview. It is called once the preview is displayed,
            and then the view is rendered again: see `progressive.py`.
    """

    chart: Chart | Callable[[], None]
    explanation: str
    provenance: str
    headline: str = ""
    frame_captions: Sequence[str] = ()
    initial_frame: int = -1
    on_click: ClickHandler | None = None
    comparisons: Sequence[Comparison] = ()
    render_details: Callable[[], None] | None = None
    expanders: Mapping[str, Callable[[], None]] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    get_live_tables: Callable[[], Tables] | None = None
    complete: Callable[[], None] | None = None


@dataclass(frozen=True)
class View:
    """One tab of a page.

    Attributes:
        id: Value of the `view` query parameter. Links and talk files use it, so it never changes.
        label: Text of the tab.
        title: The claim that the view demonstrates, shown as its heading.
        render: Renders the controls, and returns the result for their current values.
        mathematics: Markdown with LaTeX, shown under "The mathematics".
        code: References such as "directory/file.py::Class.method", shown under "The code".
        has_controls: Whether to reserve a column for controls.
        is_live: Whether a timer redraws the chart, as in a live lab.
    """

    id: str
    label: str
    title: str
    render: Callable[[], ViewResult]
    mathematics: str = ""
    code: tuple[str, ...] = ()
    has_controls: bool = True
    is_live: bool = False


@dataclass(frozen=True)
class Page:
    """One menu entry.

    Attributes:
        path: Its stable URL path.
        title: Its label in the menu.
        default_view_id: The view that `path` opens with no `view` parameter, if not the first.
            Links depend on it, so it never changes.
        menu_path: A second URL path, which opens the first view. The menu links to it.
    """

    path: str
    title: str
    views: tuple[View, ...]
    has_talk_link: bool = False
    default_view_id: str = ""
    menu_path: str = ""

    @property
    def default_view(self) -> View:
        return next((view for view in self.views if view.id == self.default_view_id), self.views[0])

    def prepend_diagram(self, diagram: View, menu_path: str) -> Page:
        """Return this page with `diagram` as its first tab, which only `menu_path` opens on."""
        views = (diagram, *self.views)
        return replace(self, views=views, default_view_id=self.default_view.id, menu_path=menu_path)


class Tile(NamedTuple):
    """The summary of one topic on the home page."""

    chart: Chart
    claim: str
    comparison: Comparison
