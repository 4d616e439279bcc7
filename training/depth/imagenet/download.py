"""Downloads published weights from the Hugging Face Hub."""

from pathlib import Path

import huggingface_hub

from zoo.errors import ZooError
from zoo.imagenet import PublishedResNet

WEIGHTS_FILE = "model.safetensors"


def download_weights(resnet: PublishedResNet, directory: Path) -> Path:
    """Download the weights into `directory`, not the Hub's cache, and return the file."""
    try:
        return Path(
            huggingface_hub.hf_hub_download(resnet.repository, WEIGHTS_FILE, cache_dir=directory)
        )
    except Exception as error:  # the client also raises its HTTP library's errors
        raise ZooError(
            f"Downloading {resnet.repository} failed ({error}). Check the connection, or "
            f"download {WEIGHTS_FILE} from that repository and import the file."
        ) from error
