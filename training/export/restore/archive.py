"""Reads the tensors of a TorchScript archive without `torch.jit`, and without running its code.

The archive is a ZIP file. `data.pkl` pickles the module tree, `data/<key>` holds each storage, and
the source of each class under `code/` lists its parameters and buffers.
"""

import io
import pickle
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import torch
from torch import Tensor

_STORAGE_DTYPES = {
    "BoolStorage": torch.bool,
    "ByteStorage": torch.uint8,
    "FloatStorage": torch.float32,
    "LongStorage": torch.int64,
}


@dataclass(frozen=True)
class StoredTensor:
    tensor: Tensor
    is_parameter: bool


class StoredModule:
    """A scripted module's attributes. The unpickler makes a subclass for each stored class."""

    parameter_names: ClassVar[list[str]] = []
    buffer_names: ClassVar[list[str]] = []

    def iterate_tensors(self) -> Iterator[StoredTensor]:
        """Yield the parameters and buffers of the tree, in `state_dict` order."""
        for name in (*self.parameter_names, *self.buffer_names):
            if (tensor := getattr(self, name)) is not None:
                yield StoredTensor(tensor, name in self.parameter_names)
        for child in vars(self).values():
            if isinstance(child, StoredModule):
                yield from child.iterate_tensors()


def read_module_tree(content: bytes) -> StoredModule:
    """Return the root module of the archive `content`. Tensors that were shared still are."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return _ModuleUnpickler(archive).load()


class _ModuleUnpickler(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._root = zipfile.Path(archive, "archive/")
        self._read_storage = cache(self._create_storage)
        self._get_tensor = cache(Tensor.as_strided)
        super().__init__(io.BytesIO((self._root / "data.pkl").read_bytes()))

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "__torch__":
            return self._create_module_class(module, name)
        if module == "torch" and name in _STORAGE_DTYPES:
            return _STORAGE_DTYPES[name]
        if name == "_rebuild_tensor_v2":
            return lambda storage, offset, shape, strides, *_: self._get_tensor(
                storage, shape, strides, offset
            )
        return lambda *_: None  # constructs a list or a dict, which holds no weights

    def persistent_load(self, storage_id: Any) -> Tensor:
        _, dtype, key, *_ = storage_id
        return self._read_storage(key, dtype)

    def _create_storage(self, key: str, dtype: torch.dtype) -> Tensor:
        content = bytearray((self._root / "data" / key).read_bytes())
        return torch.frombuffer(content, dtype=dtype) if content else torch.empty(0, dtype=dtype)

    def _create_module_class(self, module: str, name: str) -> type[StoredModule]:
        source = (self._root / "code" / f"{module.replace('.', '/')}.py").read_text("utf-8")
        pattern = rf"class {re.escape(name)}\(Module\):\s+__parameters__(.*)\s+__buffers__(.*)"
        match = re.search(pattern, source)
        parameters, buffers = match.groups() if match else ("", "")
        attributes = {
            "parameter_names": re.findall(r'"(\w+)"', parameters),
            "buffer_names": re.findall(r'"(\w+)"', buffers),
        }
        return type(name, (StoredModule,), attributes)
