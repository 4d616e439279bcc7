"""Loading the published T5 checkpoints into `zoo.networks.translation.t5.T5`."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import huggingface_hub  # loads its submodules on first use
import torch
from safetensors.torch import load_file
from torch import Tensor

from zoo.networks.translation.t5 import T5

from ...data.downloads import verify_checksum
from ...data.store import DataError

PRETRAINED_PAD_ID, PRETRAINED_EOS_ID, PRETRAINED_UNKNOWN_ID = 0, 1, 2


def fetch_pretrained_file(repository: str, file_name: str) -> Path:
    """Return the path of `file_name` in `repository`: a directory, or a Hugging Face Hub id."""
    if (Path(repository) / file_name).is_file():
        return Path(repository) / file_name
    try:
        cached_path = huggingface_hub.try_to_load_from_cache(repository, file_name)
        if isinstance(cached_path, str):  # the checkpoints never change, so skip the request
            return Path(cached_path)
        return _verify_blob(Path(huggingface_hub.hf_hub_download(repository, file_name)))
    except Exception as error:  # the Hub's transports have no common base class
        reason = " ".join(str(error).split())
        raise DataError(
            f"Could not download {file_name} of {repository} ({reason}). To work offline, "
            "give the setting the path of a directory that holds the file."
        ) from error


def _verify_blob(path: Path) -> Path:
    """The Hub's cache names a large file by its SHA-256, but checks only its size."""
    blob = path.resolve()
    if len(blob.name) == 64:
        try:
            verify_checksum(blob.read_bytes(), blob.name, path.name)
        except OSError:
            blob.unlink()
            path.unlink()
            raise
    return path


def load_pretrained_t5(repository: str, decoder_layer_count: int | None = None) -> T5:
    """Return the checkpoint with its own token ids, and `decoder_layer_count` of its layers.

    The layers kept are evenly spaced, and include the first and the last. None keeps all.
    """
    config = json.loads(fetch_pretrained_file(repository, "config.json").read_bytes())
    layer_count = config["num_layers"]
    kept_layers = torch.linspace(0, layer_count - 1, decoder_layer_count or layer_count).round()
    network = T5(
        config["vocab_size"], config["d_model"], config["num_heads"], layer_count, len(kept_layers)
    )
    weights = load_file(fetch_pretrained_file(repository, "model.safetensors"))
    state = convert_t5_weights(weights, layer_count, kept_layers.long().tolist(), config["d_kv"])
    network.load_state_dict(state)
    network.bos_id = PRETRAINED_PAD_ID  # T5's decoder starts from the padding token
    return network


def convert_t5_weights(
    weights: dict[str, Tensor],
    encoder_layer_count: int,
    decoder_layers: Sequence[int],
    head_dim: int,
) -> dict[str, Tensor]:
    """Rename and rescale a Hugging Face T5 `state_dict`, without changing its function."""
    embedding = weights["shared.weight"]
    bias_name = "block.0.layer.0.SelfAttention.relative_attention_bias.weight"
    state = {
        "embedding.weight": embedding / math.sqrt(embedding.size(1)),
        "encoder_norm.weight": weights["encoder.final_layer_norm.weight"],
        "final_norm.weight": weights["decoder.final_layer_norm.weight"],
        "encoder_position_bias.weight": weights[f"encoder.{bias_name}"].T,
        "decoder_position_bias.weight": weights[f"decoder.{bias_name}"].T,
        "pretrained_ids": torch.arange(len(embedding)),
    }

    def convert_attention(source: str, kind: str, target: str) -> None:
        query, key, value, output = (weights[f"{source}.{kind}.{part}.weight"] for part in "qkvo")
        query = query * math.sqrt(head_dim)
        state[f"{target}.norm.weight"] = weights[f"{source}.layer_norm.weight"]
        state[f"{target}.attention.output_projection.weight"] = output
        if kind == "SelfAttention":
            state[f"{target}.qkv_projection.weight"] = torch.cat([query, key, value])
        else:
            state[f"{target}.query_projection.weight"] = query
            state[f"{target}.kv_projection.weight"] = torch.cat([key, value])

    def convert_feed_forward(source: str, target: str) -> None:
        for index, name in ((0, "layer_norm"), (1, "DenseReluDense.wi"), (3, "DenseReluDense.wo")):
            state[f"{target}.feed_forward.{index}.weight"] = weights[f"{source}.{name}.weight"]

    for index in range(encoder_layer_count):
        source, target = f"encoder.block.{index}.layer", f"encoder.{index}"
        convert_attention(f"{source}.0", "SelfAttention", f"{target}.self_attention")
        convert_feed_forward(f"{source}.1", target)
    for index, source_index in enumerate(decoder_layers):
        source, target = f"decoder.block.{source_index}.layer", f"decoder.{index}"
        convert_attention(f"{source}.0", "SelfAttention", f"{target}.self_attention")
        convert_attention(f"{source}.1", "EncDecAttention", f"{target}.cross_attention")
        convert_feed_forward(f"{source}.2", target)
    return state
