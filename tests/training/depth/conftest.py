import pytest
import torch

from dashboard.example_images import load_cifar10_examples


@pytest.fixture(scope="session")
def cifar_batch():
    """Twenty real images (20, 32, 32, 3) and their labels."""
    return tuple(torch.tensor(column[:20]) for column in load_cifar10_examples())
