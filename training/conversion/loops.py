"""The steps of each loop that `torch.export` cannot capture, and the driver that calls them."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from zoo.networks.energy.rbm import binarize_images
from zoo.networks.likelihood.pixelcnn.neighborhood import gather_pixels

from .programs import Entries, Example, create_examples, serialize_program
from .tarflow import serialize_inverse_steps


class Loop(NamedTuple):
    entry_names: tuple[str, ...]  # the functions of the driver
    driver_file: str  # in drivers/
    serialize_steps: Callable[[Entries], dict[str, bytes]]  # by the name that the driver loads


def _serialize_search_steps(entries: Entries) -> dict[str, bytes]:
    entry, module = entries["score"]
    network = module.network
    source, target = create_examples(entry)

    def predict_last_token(target: Tensor, *memory: Tensor) -> Tensor:
        hidden_states, _ = network(list(memory), target)
        return network.compute_logits(hidden_states[:, -1:])[:, 0].log_softmax(1)

    memory = [
        Example(tensor, [axis for axis, size in enumerate(tensor.shape) if size > 1])
        for tensor in network.encode(source.tensor)
    ]
    target = Example(target.tensor[:, 1:], (0, 1))  # its length is independent of the source's
    return {
        "encode": serialize_program(network, network.encode, [source]),
        "step": serialize_program(network, predict_last_token, [target, *memory]),
    }


def _serialize_pixel_step(entries: Entries) -> dict[str, bytes]:
    entry, module = entries["sample"]
    network = module.network
    noise, temperature, label, known, _ = create_examples(entry)

    def sample_pixel(
        images: Tensor,
        label: Tensor,
        index: Tensor,
        noise: Tensor,
        temperature: Tensor,
        is_known: Tensor,
    ) -> tuple[Tensor, Tensor]:
        indices = index + images.size(1) * images.size(2) * torch.arange(images.size(0))
        distribution = network(images, label, indices)
        sampled = network.head.sample(distribution, noise, temperature.clamp(min=1e-6))
        pixels = torch.where(is_known, gather_pixels(images, indices), sampled)
        return pixels, network.head.log_prob(distribution, pixels).sum(1)

    index, is_known = Example(torch.tensor(0), ()), Example(torch.tensor(False), ())
    pixel_noise = Example(noise.tensor[:, 0, 0].reshape(len(noise.tensor), -1))
    examples = known, label, index, pixel_noise, temperature, is_known
    return {"step": serialize_program(network, sample_pixel, examples)}


def _serialize_solver_steps(entries: Entries) -> dict[str, bytes]:
    points, steps = create_examples(entries["score"][0])
    examples = points, Example(torch.ones(1), ()), steps
    return {
        f"{name}_step": serialize_program(module, module.run_step, examples)
        for name, (_, module) in entries.items()
    }


def _serialize_recall_step(entries: Entries) -> dict[str, bytes]:
    entry, module = entries["recall"]
    cue, extra, order = create_examples(entry)
    return {
        "step": serialize_program(
            module, module.forward, [cue, extra, Example(order.tensor[:, :1])]
        )
    }


def _serialize_gibbs_steps(entries: Entries) -> dict[str, bytes]:
    entry, module = entries["gibbs"]
    images, noise = create_examples(entry)
    rbm = module.rbm

    def start_chain(images: Tensor) -> tuple[Tensor, Tensor]:
        visible = binarize_images(images)
        return visible, rbm(visible)

    def run_step(visible: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        visible, probabilities = rbm.run_gibbs_step(visible, noise)
        return visible, probabilities, rbm(visible)

    examples = Example(binarize_images(images.tensor)), Example(noise.tensor[:, 0])
    return {
        "start": serialize_program(rbm, start_chain, [images]),
        "step": serialize_program(rbm, run_step, examples),
    }


def _serialize_codec_step(entries: Entries) -> dict[str, bytes]:
    entry, module = entries["predict"]
    examples = *create_examples(entry), Example(torch.arange(5))
    return {"step": serialize_program(module, module.predict_counts, examples)}


LOOPS = {  # by task
    "boltzmann": Loop(("gibbs",), "gibbs.py", _serialize_gibbs_steps),
    "codec": Loop(("predict",), "codec.py", _serialize_codec_step),
    "hopfield": Loop(("recall",), "hopfield.py", _serialize_recall_step),
    "pixelcnn": Loop(("sample",), "pixel_sampling.py", _serialize_pixel_step),
    "plane-ode": Loop(("score", "sample"), "ode.py", _serialize_solver_steps),
    "tarflow": Loop(("decode", "sample"), "tarflow.py", serialize_inverse_steps),
    "translation": Loop(("translate", "trace"), "beam_search.py", _serialize_search_steps),
}
