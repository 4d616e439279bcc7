"""Format version 2: `weights.safetensors`, as the weights and as the graphs' external data."""

import json
import shutil

import numpy as np
import onnx
import pytest
import safetensors.numpy

import zoo
from tests.support.exports import export_smoke_model
from training.export import weights_file
from training.export.packing import pack_array
from zoo.artifacts.card import WEIGHTS_FILE
from zoo.runtime.parity import check_golden_outputs


@pytest.mark.parametrize("scale_shape", [(), (32, 1)])
def test_int8_weights_are_packed_exactly(scale_shape):
    rng = np.random.default_rng(0)
    integers = rng.integers(-127, 128, (32, 16))
    integers[:, 0], integers[3] = 127, 0
    weight = (integers * rng.uniform(0.1, 1, scale_shape).astype(np.float16)).astype(np.float32)
    values, scale = pack_array(weight)
    assert (values.dtype, scale.shape) == (np.int8, scale_shape)
    np.testing.assert_array_equal(values * scale, weight)


def test_graphs_refer_to_the_aligned_tensors_of_the_state_dict(external_data_model):
    model = external_data_model
    content = model.store.read(WEIGHTS_FILE)
    arrays = safetensors.numpy.load(content)
    assert arrays["embedding.weight"].dtype == np.int8
    assert not [name for name in arrays if name.startswith("onnx/")]
    for entry in model.card.entries:
        proto = onnx.load_from_string(model.store.read(entry.onnx_file))
        metadata = {item.key: item.value for item in proto.metadata_props}
        assert metadata["description"] == model.card.summary
        tensors = [tensor for tensor in proto.graph.initializer if tensor.external_data]
        assert tensors
        for tensor in tensors:
            offset = onnx.external_data_helper.ExternalDataInfo(tensor).offset
            assert offset % onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize == 0


def test_corrupt_external_data_is_reported(external_data_model, tmp_path):
    directory = shutil.copytree(external_data_model.store.path, tmp_path / "renamed")
    check_golden_outputs(zoo.load("renamed", root=tmp_path))
    path = directory / WEIGHTS_FILE
    path.write_bytes(path.read_bytes()[:-1] + b"\x7f\x00")
    with pytest.raises(zoo.DamagedError, match=r"weights\.safetensors is corrupt"):
        zoo.load("renamed", root=tmp_path)


def test_small_model_has_self_contained_graphs(synthetic_data_directory, tmp_path):
    model = export_smoke_model("resnet-20", synthetic_data_directory, tmp_path)
    assert not model.card.external_data
    arrays = safetensors.numpy.load(model.store.read(WEIGHTS_FILE))
    assert "stem.1.running_var" in arrays
    assert sum(array.nbytes for array in arrays.values()) < weights_file.MIN_EXTERNAL_SAVING
    proto = onnx.load_from_string(model.store.read("classify.onnx"))
    assert not any(tensor.external_data for tensor in proto.graph.initializer)
    metadata = {item.key: item.value for item in proto.metadata_props}
    assert tuple(json.loads(metadata["labels"])) == model.card.labels
    assert "pipeline_tag" in (model.store.path / "README.md").read_text("utf-8")
