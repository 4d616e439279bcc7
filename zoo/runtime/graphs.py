"""Intermediate values of an exported ONNX graph, computed by running a subgraph of it.

The exporter does not keep the names of values stable, so callers find them by operator type.
Graphs with control flow are not supported, because a loop body reads values implicitly.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..array_types import Arrays, Floats
from ..artifacts.store import ArtifactStore
from ..errors import ZooError
from ..model import Model
from . import protobuf
from .onnxruntime_compat import CPU_PROVIDERS, Session, create_session
from .protobuf import encode_field, read_fields
from .threads import get_inference_semaphore

MAX_CACHED_GRAPHS, MAX_CACHED_SESSIONS = 24, 32
IR_VERSION_FIELD = encode_field(1, 8)
FLOAT_TENSOR_TYPE = encode_field(1, encode_field(1, 1))  # tensor_type { elem_type: FLOAT }


class Node(NamedTuple):
    op_type: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    message: bytes  # the serialized NodeProto

    @property
    def output(self) -> str:
        return self.outputs[0]


class Graph:
    """The graph in the file `file_name` of `store`. `nodes` is in topological order."""

    def __init__(self, store: ArtifactStore, file_name: str) -> None:
        self.path = store.path / file_name
        model = store.read(file_name)
        graph = next(read_fields(model, protobuf.MODEL_GRAPH))
        self._opsets = _copy_fields(model, protobuf.MODEL_OPSET_IMPORT)
        self._initializers = _copy_fields(graph, protobuf.GRAPH_INITIALIZER)
        self._inputs = {
            _read_strings(message, protobuf.VALUE_NAME)[0]: message
            for message in read_fields(graph, protobuf.GRAPH_INPUT)
        }
        self.nodes = [_parse_node(message) for message in read_fields(graph, protobuf.GRAPH_NODE)]
        self._producers = {name: node for node in self.nodes for name in node.outputs}
        self._consumers: dict[str, list[Node]] = {}
        for node in self.nodes:
            for name in node.inputs:
                self._consumers.setdefault(name, []).append(node)

    def find_nodes(self, op_type: str) -> list[Node]:
        return [node for node in self.nodes if node.op_type == op_type]

    def get_producer(self, value: str) -> Node:
        """Return the node that computes `value`."""
        return self._producers[value]

    def find_descendant(self, value: str, op_type: str) -> Node:
        """Return the nearest node of `op_type` that depends on `value`, by breadth-first search.

        Raises:
            ZooError: If there is none.
        """
        queue = [value]
        for name in queue:
            for node in self._consumers.get(name, ()):
                if node.op_type == op_type:
                    return node
                if node.op_type not in ("Shape", "Size"):
                    queue += [output for output in node.outputs if output not in queue]
        raise ZooError(f"{self.path} has no {op_type} node that depends on the value {value!r}.")

    def compute_values(self, names: Sequence[str], inputs: Arrays) -> list[Floats]:
        """Return the values `names`, computed on one thread.

        Args:
            names: Any values of the graph.
            inputs: By name, every graph input that `names` depend on, unvalidated. A float32
                array under the name of an intermediate value replaces that value.
        """
        distinct_names = tuple(dict.fromkeys(names))
        with get_inference_semaphore():  # a fork waits for it
            session = _create_subgraph_session(self, distinct_names, tuple(inputs))
            values = dict(zip(distinct_names, session.run(None, inputs), strict=True))
        return [values[name] for name in names]

    def serialize_subgraph(self, outputs: Collection[str], inputs: Collection[str]) -> bytes:
        """Return an ONNX model of the nodes that compute `outputs` from `inputs`."""
        required, fields = set(outputs), []
        for node in reversed(self.nodes):
            if any(name in required and name not in inputs for name in node.outputs):
                required.update(node.inputs)
                fields.append(encode_field(protobuf.GRAPH_NODE, node.message))
        fields.reverse()
        for name in inputs:
            declaration = _encode_name(name) + encode_field(protobuf.VALUE_TYPE, FLOAT_TENSOR_TYPE)
            fields.append(encode_field(protobuf.GRAPH_INPUT, self._inputs.get(name, declaration)))
        fields += [encode_field(protobuf.GRAPH_OUTPUT, _encode_name(name)) for name in outputs]
        graph = b"".join([*fields, self._initializers])
        return IR_VERSION_FIELD + self._opsets + encode_field(protobuf.MODEL_GRAPH, graph)


def load_graph(model: Model, entry: str) -> Graph:
    """Return the ONNX graph of the entry point `entry`, whichever backend `model` has."""
    return _read_graph(model.store, model.card.get_entry(entry).onnx_file)


_read_graph = lru_cache(MAX_CACHED_GRAPHS)(Graph)


@lru_cache(MAX_CACHED_SESSIONS)
def _create_subgraph_session(
    graph: Graph, outputs: tuple[str, ...], inputs: tuple[str, ...]
) -> Session:
    model = graph.serialize_subgraph(outputs, inputs)
    return create_session(model, graph.path.parent, 1, CPU_PROVIDERS)


def _parse_node(message: bytes) -> Node:
    [op_type] = _read_strings(message, protobuf.NODE_OP_TYPE)
    inputs = _read_strings(message, protobuf.NODE_INPUT)
    return Node(op_type, inputs, _read_strings(message, protobuf.NODE_OUTPUT), message)


def _read_strings(message: bytes, number: int) -> tuple[str, ...]:
    return tuple(value.decode() for value in read_fields(message, number))


def _copy_fields(message: bytes, number: int) -> bytes:
    return b"".join(encode_field(number, value) for value in read_fields(message, number))


def _encode_name(name: str) -> bytes:
    return encode_field(protobuf.VALUE_NAME, name.encode())
