"""The schema of `card.json`: what a model is, how to call it, and how it was trained.

`field(name=...)` gives an attribute's JSON key, which is part of the stored format.
"""

import hashlib
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ..errors import InputError

FORMAT_VERSION = 2  # of a model directory
STUDY_FORMAT_VERSION = 1
BATCH_AXIS = "N"

CARD_FILE = "card.json"
TORCHSCRIPT_FILE = "model.pt"
WEIGHTS_FILE = "weights.safetensors"
README_FILE = "README.md"  # generated from the card. It has no checksum, so users can edit it.
GOLDEN_FILE = "golden.npz"
HISTORY_FILE = "history.json"
RECORDING_FILE = "recording.npz"

# Keys of WEIGHTS_FILE that are not in the state dict: the scale of an int8 tensor (a scalar, or one
# for each row), and the tensors that only the ONNX graphs read.
SCALE_SUFFIX = "_scale"
COLUMN_SCALE_SUFFIX = "_column_scale"  # optional, in addition to the scales of the rows
DERIVED_TENSOR_PREFIX = "onnx/"

# No path separators, so that a card cannot refer to a file outside its directory.
FILE_NAME_PATTERN = r"\A\w[\w.-]*\Z"
FileName = Annotated[str, Meta(pattern=FILE_NAME_PATTERN)]
Setting = bool | int | float | str | None
PreprocessingMode = Literal["photo", "imagenet", "digit", "object", "exact"]


class Record(Struct, frozen=True, omit_defaults=True):
    """Base class of stored records: immutable, and validated against its annotations on read."""


class FileRecord(Record, frozen=True):
    """One file of a model or study directory, with its checksum."""

    name: FileName
    sha256: str


class TensorSpec(Record, frozen=True):
    """One input or output of an entry point.

    A string in `shape` names a dynamic axis. `range` holds the inclusive bounds of the values.
    `preprocessing` is set on image inputs, and selects how `read_image` converts a file.
    """

    name: str
    dtype: Literal["uint8", "int64", "float32", "float64"]
    shape: tuple[int | str, ...]
    description: str = field(name="about")
    range: tuple[float, float] | None = None
    preprocessing: PreprocessingMode | None = field(default=None, name="framing")

    @property
    def shape_text(self) -> str:
        return f"({', '.join(map(str, self.shape))})"


class Entry(Record, frozen=True):
    """One entry point: the file `<name>.onnx`, and the submodule `<name>` of `model.pt`.

    Two backends match on a batch row if every output satisfies |a - b| <= tolerance * (1 + |b|).
    At least `min_match_fraction` of the rows must match. It is below 1 for sampling and search,
    where a rounding difference can change a discrete choice.

    An `int8` entry quantizes the inputs of its matmuls. If its `min_match_fraction` is below 1,
    that bound holds for inputs like the calibration data, not for random inputs.
    """

    name: FileName
    description: str = field(name="about")
    inputs: Annotated[tuple[TensorSpec, ...], Meta(min_length=1)]
    outputs: Annotated[tuple[TensorSpec, ...], Meta(min_length=1)]
    tolerance: float
    min_match_fraction: float = field(name="agreeing_share")
    int8: bool = False

    @property
    def onnx_file(self) -> str:
        return f"{self.name}.onnx"


class DatasetInfo(Record, frozen=True):
    """A training data set, with its attribution and license terms."""

    name: str
    credit: str
    terms: str


class Metric(Record, frozen=True):
    """One value measured on the exported files, with its data split and evaluation protocol."""

    name: str
    value: float
    unit: str
    split: str
    protocol: str

    @property
    def text(self) -> str:
        return f"{self.value:.4g} {self.unit}".rstrip()


class TrainingInfo(Record, frozen=True):
    """The training run that produced a model."""

    command: str
    settings: dict[str, Setting]
    seed: int
    epochs: int
    steps: int
    seconds: float
    hardware: str
    smoke_test: bool = field(name="quick")  # a `--quick` run, whose weights are not useful
    data_sha256: str | None = None  # of the training tensors


class Card(Record, frozen=True):
    """A model card. `task` selects the class in `zoo.tasks`, and `labels` names the classes.

    With `external_data`, the ONNX graphs read their weights from `weights.safetensors`.
    """

    format_version: int
    name: str
    task: str
    summary: str
    limits: str
    parameters: int
    weight_storage: str
    onnx_opset: int
    labels: tuple[str, ...]
    entries: Annotated[tuple[Entry, ...], Meta(min_length=1)]
    data: tuple[DatasetInfo, ...]
    training: TrainingInfo
    metrics: tuple[Metric, ...]
    files: tuple[FileRecord, ...]
    external_data: bool = False

    @property
    def fingerprint(self) -> str:
        """A SHA-256 hash that changes whenever the weights or the graphs change."""
        suffixes = ".onnx", ".pt", ".safetensors"
        hashes = [file.sha256 for file in self.files if file.name.endswith(suffixes)]
        return hashlib.sha256("".join(hashes).encode()).hexdigest()

    def _repr_markdown_(self) -> str:
        """Display the card in Jupyter."""
        from .readme import generate_overview  # imports this module

        return generate_overview(self)

    def get_entry(self, name: str) -> Entry:
        """Return the entry point `name`, or raise `InputError`."""
        for entry in self.entries:
            if entry.name == name:
                return entry
        entry_names = ", ".join(entry.name for entry in self.entries)
        raise InputError(f"{self.name} has no entry point {name!r}. It has: {entry_names}.")

    def get_input(self, entry_name: str, input_name: str) -> TensorSpec:
        """Return the spec of the input `input_name` of the entry point `entry_name`."""
        return next(spec for spec in self.get_entry(entry_name).inputs if spec.name == input_name)

    def get_metric(self, name: str) -> Metric:
        """Return the metric `name`, or raise `InputError`."""
        for metric in self.metrics:
            if metric.name == name:
                return metric
        metric_names = ", ".join(metric.name for metric in self.metrics)
        raise InputError(f"{self.name} has no metric {name!r}. It has: {metric_names}.")
