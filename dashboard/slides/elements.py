"""Conversion of the Streamlit elements that a view drew to the JSON nodes of an exported slide."""

import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
from markdown_it import MarkdownIt
from streamlit.dataframe_util import convert_anything_to_arrow_bytes
from streamlit.testing.v1.element_tree import Block

type Node = dict[str, Any]

PLAYER_COMPONENT = "player"
MARKDOWN_TYPES = ("markdown", "caption", "info", "success", "warning", "error")

_markdown = MarkdownIt("js-default")  # this preset escapes HTML, as `st.markdown` does


class ResourcePool:
    """The JSON values that one slide's nodes refer to by index. Equal values are stored once."""

    def __init__(self) -> None:
        self._indices: dict[bytes, int] = {}

    def add_value(self, value: object) -> int:
        """Store `value`, in which NaN and infinity become null, and return its index."""
        return self._indices.setdefault(msgspec.json.encode(value), len(self._indices))

    def add_tables(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, int]:
        """Store `tables` as Streamlit would send them, and return the index of each name."""
        return {
            name: self.add_arrow_table(convert_anything_to_arrow_bytes(table))
            for name, table in tables.items()
        }

    def add_arrow_table(self, content: bytes) -> int:
        """Store an Arrow IPC stream as lists by column name, and return its index."""
        table = pa.ipc.open_stream(content).read_all()
        names = [name for name in table.column_names if not name.startswith("__index_level_")]
        return self.add_value({name: _list_values(table[name]) for name in names})

    def measure_compressed_size(self) -> int:
        return len(zlib.compress(b"".join(self._indices), level=1))

    def list_values(self) -> list[msgspec.Raw]:
        return [msgspec.Raw(content) for content in self._indices]


def _list_values(column: Any) -> list[object]:
    if pa.types.is_float32(column.type):  # the shortest decimal has half the digits of a float64
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist()


def render_markdown(text: str) -> str:
    return _markdown.render(text)


def create_text_node(kind: str, markdown: str) -> Node:
    return {"type": "html", "kind": kind, "html": render_markdown(markdown)}


def convert_children(block: Block, pool: ResourcePool) -> list[Node]:
    """Return the nodes of the elements in `block`. Those that only a server can use are omitted."""
    return [node for child in block.children.values() for node in convert_element(child, pool)]


def convert_element(element: Any, pool: ResourcePool) -> Iterator[Node]:
    """Yield the node of `element`, if it has one. browser/elements.js displays each type."""
    proto = element.proto
    if isinstance(element, Block):
        if element.key != "lab-buttons":
            yield _convert_block(element, pool)
    elif element.type == "vega_lite_chart":
        tables = {table.name: pool.add_arrow_table(table.data.data) for table in proto.datasets}
        yield {"type": "chart", "spec": pool.add_value(proto.spec), "tables": tables}
    elif element.type == "bidi_component":
        if proto.component_name != PLAYER_COMPONENT:
            yield _convert_component(element, pool)
    elif element.type in MARKDOWN_TYPES:
        yield create_text_node(element.type, proto.body)
    elif element.type == "page_link":  # the heading of a home page tile
        yield create_text_node(element.type, proto.label)
    elif element.type == "metric":
        yield create_text_node("metric", f"{proto.label}\n\n{proto.body}")
    elif element.type == "text":
        yield {"type": "text", "text": proto.body}
    elif element.type == "html":
        yield {"type": "html", "kind": "raw", "html": proto.body}
    elif element.type in ("dataframe", "table"):
        yield {"type": "html", "kind": "table", "html": element.value.to_html(border=0)}


def _convert_block(block: Block, pool: ResourcePool) -> Node:
    container = getattr(block.proto, "flex_container", None)
    return {
        "type": "block",
        "key": block.key,
        "isHorizontal": container is not None and container.direction == container.HORIZONTAL,
        "weight": getattr(block, "weight", None),
        "children": convert_children(block, pool),
    }


def _convert_component(element: Any, pool: ResourcePool) -> Node:
    proto = element.proto
    definition = {
        "html": proto.html_content,
        "css": proto.css_content,
        "js": proto.js_content,
        "isIsolated": proto.isolate_styles,
    }
    return {
        "type": "component",
        "key": element.key,
        "definition": pool.add_value(definition),
        "data": pool.add_value(proto.json or "null"),
    }
