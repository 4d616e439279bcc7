"""The part of the protobuf wire format that editing an ONNX graph needs, with no ONNX library.

Concatenated messages merge, so a field is added by appending its encoding.
"""

from collections.abc import Iterator

# Field numbers of onnx.proto.
MODEL_GRAPH, MODEL_OPSET_IMPORT = 7, 8
GRAPH_NODE, GRAPH_INITIALIZER, GRAPH_INPUT, GRAPH_OUTPUT = 1, 5, 11, 12
NODE_INPUT, NODE_OUTPUT, NODE_OP_TYPE = 1, 2, 4
VALUE_NAME, VALUE_TYPE = 1, 2
_VARINT, _LENGTH_DELIMITED = 0, 2


def read_fields(message: bytes, number: int) -> Iterator[bytes]:
    """Yield the values of the length-delimited field `number`."""
    position = 0
    while position < len(message):
        key, position = _read_varint(message, position)
        value, position = _read_varint(message, position)
        if key & 7 != _VARINT:  # these messages have no fixed-width fields
            position += value
            if key >> 3 == number:
                yield message[position - value : position]


def encode_field(number: int, value: bytes | int) -> bytes:
    """Encode the field `number`: bytes as length-delimited, and an integer as a varint."""
    if isinstance(value, int):
        return _encode_varint(number << 3 | _VARINT) + _encode_varint(value)
    return _encode_varint(number << 3 | _LENGTH_DELIMITED) + _encode_varint(len(value)) + value


def _read_varint(message: bytes, position: int) -> tuple[int, int]:
    """Return the integer at `position`, and the position after it."""
    byte = message[position]
    if byte < 0x80:
        return byte, position + 1
    rest, position = _read_varint(message, position + 1)
    return byte & 0x7F | rest << 7, position


def _encode_varint(value: int) -> bytes:
    return (
        bytes([value])
        if value < 0x80
        else bytes([value & 0x7F | 0x80]) + _encode_varint(value >> 7)
    )
