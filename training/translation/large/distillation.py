"""Word-level knowledge distillation (Kim and Rush 2016) from a larger pretrained T5."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.networks.translation.t5 import T5
from zoo.text.tokens import PAD_ID

from ...engine.hardware import select_hardware
from .pretrained import PRETRAINED_PAD_ID, PRETRAINED_UNKNOWN_ID, load_pretrained_t5
from .vocabulary import load_pretrained_tokenizer

TASK_PREFIX = "translate English to French:"


class Teacher:
    """A frozen pretrained T5 that predicts over the student's vocabulary."""

    def __init__(self, repository: str) -> None:
        hardware = select_hardware()
        self.network = load_pretrained_t5(repository).requires_grad_(False).to(hardware.device)
        prefix = load_pretrained_tokenizer(repository).encode(TASK_PREFIX)
        self.prefix = torch.tensor([prefix], device=hardware.device)
        for module in self.network.modules():
            if hardware.bfloat16 and isinstance(module, nn.Linear):
                module.bfloat16()  # autocast would convert a frozen weight at every step
        if hardware.device.type == "cuda":
            for layer in (*self.network.encoder, *self.network.decoder):
                layer.compile(dynamic=True)

    @torch.no_grad()
    def compute_logits(self, source: Tensor, target: Tensor, pretrained_ids: Tensor) -> Tensor:
        """Return logits (N * T, vocab_size) for the student's `source` and `target` ids."""
        source = torch.cat([self.prefix.expand(len(source), -1), pretrained_ids[source]], 1)
        states, _ = self.network(self.network.encode(source), pretrained_ids[target])
        # A byte has no pretrained token, so the teacher must never predict one.
        is_excluded = (pretrained_ids == PRETRAINED_UNKNOWN_ID) | (
            pretrained_ids == PRETRAINED_PAD_ID
        )
        return F.linear(
            self.network.final_norm(states).flatten(0, 1),
            self.network.embedding.weight[pretrained_ids],
            -1e4 * is_excluded,
        )


@cache
def load_teacher(repository: str) -> Teacher:
    return Teacher(repository)


class DistillationLoss(nn.Module):
    """Cross-entropy against a mixture of the reference token and the teacher's distribution."""

    def forward(
        self, logits: Tensor, teacher_logits: Tensor, target: Tensor, teacher_weight: Tensor
    ) -> Tensor:
        """Return the mean in nats over the tokens of `target` (M,) that are not padding.

        The logits are (M, vocab_size), and `teacher_weight` (M,) is in [0, 1].
        """
        log_probs = logits.float().log_softmax(1)
        is_reference = torch.arange(logits.size(1), device=logits.device) == target.unsqueeze(1)
        weight = teacher_weight.unsqueeze(1)
        mixture = weight * teacher_logits.float().softmax(1) + (1 - weight) * is_reference
        is_token = target != PAD_ID
        return -((mixture * log_probs).sum(1) * is_token).sum() / is_token.sum()


@cache
def get_distillation_loss(device_type: str) -> DistillationLoss:
    """On CUDA it is compiled, which avoids several float32 copies of the logits."""
    loss = DistillationLoss()
    if device_type == "cuda":
        loss.compile(dynamic=True)
    return loss


def compute_distillation_loss(
    student: T5, teacher: Teacher, source: Tensor, target: Tensor, teacher_weight: Tensor
) -> Tensor:
    """Return the loss in nats per token, for ids (N, S) and (N, T) and `teacher_weight` (N,)."""
    states, _ = student(student.encode(source), target)
    logits = student.compute_logits(states.flatten(0, 1))
    teacher_logits = torch.zeros_like(logits)
    is_distilled = teacher_weight > 0
    if is_distilled.any():
        teacher_logits[is_distilled.repeat_interleave(target.size(1))] = teacher.compute_logits(
            source[is_distilled], target[is_distilled], student.pretrained_ids
        )
    is_known_to_teacher = student.pretrained_ids[target] != PRETRAINED_UNKNOWN_ID
    token_weights = (teacher_weight.unsqueeze(1) * is_known_to_teacher).flatten()
    loss = get_distillation_loss(source.device.type)
    return loss(logits, teacher_logits, target.flatten(), token_weights)
