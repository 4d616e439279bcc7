"""A script that checks an install beside PyTorch 2.16, in the current directory."""

import io
from contextlib import redirect_stderr

import numpy as np
import torch

import zoo
from zoo.cli import main

assert torch.__version__.startswith("2.16."), torch.__version__
for name in {zoo.read_card(name).task: name for name in zoo.list_models()}.values():
    assert isinstance(zoo.load_network(name), torch.nn.Module)

images = np.random.default_rng(0).integers(0, 256, (5, 32, 32, 3), np.uint8)
expected = zoo.load("resnet-20").predict_without(images, [])
logits = zoo.load_network("resnet-20")(torch.from_numpy(images).permute(0, 3, 1, 2) / 255)
np.testing.assert_allclose(logits.softmax(1).detach(), expected, atol=1e-3)

assert main(["export", "resnet-20", "--format", "pt2", "-o", "programs"]) == 0
classify = torch.export.load("programs/resnet-20/classify.pt2").module()
np.testing.assert_allclose(classify(torch.from_numpy(images))[0], expected, atol=1e-3)

for arguments in (
    ["train", "hopfield", "--quick"],
    ["translate", "Hi.", "--backend", "torchscript"],
):
    with redirect_stderr(io.StringIO()) as stderr:
        assert main(arguments) == 1
    assert stderr.getvalue().startswith("error: ") and "torch<2.16" in stderr.getvalue()
