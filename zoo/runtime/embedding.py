"""The `embed` entry of a classifier that was exported without one, derived from `surgery`.

Concatenated protobuf messages merge, so appending a graph that has only an output exposes one more
value of `surgery.onnx`: the input of its last layer. That needs no ONNX library.
"""

from msgspec.structs import replace

from ..artifacts.card import BATCH_AXIS, Card, TensorSpec
from ..artifacts.store import ArtifactStore
from ..model import Model
from .backends import OnnxBackend
from .protobuf import (
    GRAPH_NODE,
    GRAPH_OUTPUT,
    MODEL_GRAPH,
    NODE_INPUT,
    NODE_OP_TYPE,
    VALUE_NAME,
    encode_field,
    read_fields,
)

CIFAR_EMBEDDING_DIM = 64


class _EmbeddingStore(ArtifactStore):
    """Reads each graph with the input of its last Gemm as an additional output."""

    def read(self, name: str) -> bytes:
        model = super().read(name)
        nodes = read_fields(next(read_fields(model, MODEL_GRAPH)), GRAPH_NODE)
        *_, head = (node for node in nodes if b"Gemm" in read_fields(node, NODE_OP_TYPE))
        output = encode_field(VALUE_NAME, next(read_fields(head, NODE_INPUT)))
        return model + encode_field(MODEL_GRAPH, encode_field(GRAPH_OUTPUT, output))


def add_embedding_output[M: Model](model_class: type[M], card: Card, store: ArtifactStore) -> M:
    """Return the classifier on ONNX Runtime, with `embeddings` among the outputs of `surgery`."""
    entry = card.get_entry("surgery")
    spec = TensorSpec("embeddings", "float32", (BATCH_AXIS, CIFAR_EMBEDDING_DIM), "pooled features")
    card = replace(card, entries=(replace(entry, outputs=(*entry.outputs, spec)),))
    return model_class(card, store, OnnxBackend(_EmbeddingStore(store.path, store.files)))
