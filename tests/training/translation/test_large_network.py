"""The T5 of seq2seq-large: weight conversion, quantization and the shortlist search."""

import copy
import math

import pytest
import torch

import zoo
from tests.support.networks import randomize_parameters
from training.export.quantization import Int8Linear
from training.export.quantization.weights import MAX_PAIR_SUM
from training.translation.beam_search import BeamSearch
from training.translation.export import ScoreEntry
from training.translation.large.distillation import DistillationLoss
from training.translation.large.pretrained import convert_t5_weights
from training.translation.large.quantization import measure_input_rms, quantize_t5, smooth_channels
from training.translation.large.search import (
    ShortlistSearch,
    TracedShortlistSearch,
    select_shortlist,
)
from training.translation.large.utf8 import Utf8Constraint
from zoo.networks.translation.t5 import T5
from zoo.text.tokens import BOS_ID, EOS_ID, PAD_ID, pad_sequences

VOCAB_SIZE, WIDTH, HEAD_COUNT = 24, 32, 2
SOURCE = torch.from_numpy(
    pad_sequences([[4, EOS_ID], [5, 20, 9, 20, 21, EOS_ID], [22, 7, 8, EOS_ID]])
)
TARGET = SOURCE.flip(0)
BEAM_WIDTH = torch.tensor(3)


class NoConstraint:
    def create_masks(self, vocab_ids):
        return vocab_ids

    def __call__(self, tokens, masks):
        return 0


def create_network():
    """A random T5 with an outlier channel in the input of every kind of matmul."""
    network = randomize_parameters(T5(VOCAB_SIZE, WIDTH, HEAD_COUNT, 1, 2), 0.3)
    for layer in (*network.encoder, *network.decoder):
        norm, up_projection, _, down_projection = layer.feed_forward
        norm.weight[0] *= 100
        up_projection.weight[:, 0] /= 100
        up_projection.weight[1] *= 100
        down_projection.weight[:, 1] /= 100
    network.final_norm.weight[0] *= 100
    network.embedding.weight[:, 0] /= 100
    return network


def compute_reference_logits(weights, source, decoder_input):
    """One encoder and one decoder block as Raffel et al. 2020 state them, on the published keys."""

    def normalize(x, name):
        return torch.rms_norm(x, [WIDTH], weights[f"{name}.weight"], 1e-6)

    def get_bucket(offset, is_causal):
        count, base = (32, 0) if is_causal else (16, 16 * (offset > 0))
        distance, exact = max(-offset, 0) if is_causal else abs(offset), count // 2
        if distance >= exact:
            distance = exact + int(exact * math.log(distance / exact) / math.log(128 / exact))
        return base + min(distance, count - 1)

    def attend(x, name, memory=None, is_causal=False):
        kind = "SelfAttention" if memory is None else "EncDecAttention"
        queries = normalize(x, f"{name}.layer_norm")
        inputs = queries, *[queries if memory is None else memory] * 2
        q, k, v = (
            (rows @ weights[f"{name}.{kind}.{part}.weight"].T).view(len(rows), HEAD_COUNT, -1)
            for part, rows in zip("qkv", inputs, strict=True)
        )
        scores = torch.einsum("thd,shd->tsh", q, k)
        if memory is None:
            positions = range(len(x))
            buckets = [[get_bucket(s - t, is_causal) for s in positions] for t in positions]
            bias = weights[f"{name}.{kind}.relative_attention_bias.weight"]
            scores += bias[torch.tensor(buckets)]
        if is_causal:
            scores[torch.ones(len(x), len(x)).triu(1).bool()] = -math.inf
        context = torch.einsum("tsh,shd->thd", scores.softmax(1), v).flatten(1)
        return x + context @ weights[f"{name}.{kind}.o.weight"].T

    def feed_forward(x, name):
        hidden = normalize(x, f"{name}.layer_norm") @ weights[f"{name}.DenseReluDense.wi.weight"].T
        return x + hidden.relu() @ weights[f"{name}.DenseReluDense.wo.weight"].T

    embedding = weights["shared.weight"]
    x = attend(embedding[source], "encoder.block.0.layer.0")
    memory = normalize(feed_forward(x, "encoder.block.0.layer.1"), "encoder.final_layer_norm")
    y = attend(embedding[decoder_input], "decoder.block.0.layer.0", is_causal=True)
    y = feed_forward(attend(y, "decoder.block.0.layer.1", memory), "decoder.block.0.layer.2")
    return normalize(y, "decoder.final_layer_norm") @ embedding.T / math.sqrt(WIDTH)


def create_published_weights():
    shapes = {"shared": (VOCAB_SIZE, WIDTH)}
    for stack, kinds in (("encoder", ["Self"]), ("decoder", ["Self", "EncDec"])):
        prefix = f"{stack}.block.0.layer"
        shapes[f"{stack}.final_layer_norm"] = (WIDTH,)
        shapes[f"{prefix}.0.SelfAttention.relative_attention_bias"] = (32, HEAD_COUNT)
        shapes |= {f"{prefix}.{index}.layer_norm": (WIDTH,) for index in range(len(kinds) + 1)}
        for index, kind in enumerate(kinds):
            shapes |= {f"{prefix}.{index}.{kind}Attention.{p}": (WIDTH, WIDTH) for p in "qkvo"}
        shapes[f"{prefix}.{len(kinds)}.DenseReluDense.wi"] = (4 * WIDTH, WIDTH)
        shapes[f"{prefix}.{len(kinds)}.DenseReluDense.wo"] = (WIDTH, 4 * WIDTH)
    torch.manual_seed(0)
    return {f"{name}.weight": 0.5 * torch.randn(shape) for name, shape in shapes.items()}


def test_converted_weights_compute_the_published_architecture():
    weights = create_published_weights()
    network = T5(VOCAB_SIZE, WIDTH, HEAD_COUNT, 1, 1).requires_grad_(False)
    network.load_state_dict(convert_t5_weights(weights, 1, [0], WIDTH // HEAD_COUNT))
    source, target = torch.randint(3, VOCAB_SIZE, (2, 1, 140))  # longer than the last bucket
    actual = network.compute_logits(network(network.encode(source), target)[0])[0]
    decoder_input = torch.cat([torch.tensor([BOS_ID]), target[0, :-1]])
    expected = compute_reference_logits(weights, source[0], decoder_input)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


def test_smoothing_changes_the_weights_and_not_the_function():
    network = create_network()
    smoothed = copy.deepcopy(network)
    smooth_channels(smoothed, measure_input_rms(smoothed, SOURCE, TARGET))
    gains = [t5.encoder[0].feed_forward[0].weight[0].abs() for t5 in (smoothed, network)]
    assert gains[0] < gains[1] / 10
    actual, expected = (ScoreEntry(t5)(SOURCE, TARGET).log_probs for t5 in (smoothed, network))
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


def test_quantized_network_is_close_to_the_float_one_despite_outliers():
    network = create_network()
    quantized = quantize_t5(network, SOURCE, TARGET)
    actual, expected = (ScoreEntry(t5)(SOURCE, TARGET).log_probs for t5 in (quantized, network))
    assert 0 < (actual - expected).abs().mean() < 0.03
    assert not list(quantized.parameters())


def test_int8_linear_cannot_saturate_and_ignores_the_other_rows():
    torch.manual_seed(0)
    layer = Int8Linear(torch.randn(50, 64), rms_level=100)
    assert layer.weight.long().view(50, -1, 2).sum(2).abs().max() <= MAX_PAIR_SUM
    x = torch.randn(3, 64) * torch.tensor([[1], [1e4], [0]])
    torch.testing.assert_close(layer(x)[:1], layer(x[:1]))
    assert not layer(x)[2].any()


def test_full_shortlist_gives_the_plain_search_while_sentences_leave_the_batch():
    network = quantize_t5(create_network(), SOURCE, TARGET)
    actual = ShortlistSearch(network, torch.arange(VOCAB_SIZE), NoConstraint())(SOURCE, BEAM_WIDTH)
    assert len(set(actual.tokens.count_nonzero(2).amax(1).tolist())) > 1
    torch.testing.assert_close(actual, BeamSearch(network)(SOURCE, BEAM_WIDTH))


def test_search_is_normalized_over_the_shortlist_and_its_own_source_and_prefix():
    network = quantize_t5(create_network(), SOURCE, TARGET)
    shortlist, prefix = torch.arange(EOS_ID, 10), torch.tensor([[23], [PAD_ID], [PAD_ID]])
    trace = TracedShortlistSearch(network, shortlist, NoConstraint())(SOURCE, prefix, BEAM_WIDTH)
    assert trace.tokens[0, :, 0].tolist() == [23] * 3
    tokens = trace.tokens[:, 0]
    logits = network.compute_logits(network(network.encode(SOURCE), tokens)[0])
    for row, own_ids in enumerate([[23], [20, 21], [22]]):
        mask = torch.full([VOCAB_SIZE], -math.inf)
        mask[[*shortlist.tolist(), *own_ids]] = 0
        length = int(tokens[row].count_nonzero())
        expected = (logits[row] + mask).log_softmax(1)[range(length), tokens[row, :length]]
        torch.testing.assert_close(trace.log_probs[row, 0, :length], expected, atol=0.02, rtol=0)


def test_shortlist_skips_tokens_that_are_only_copied():
    source = torch.tensor([[9, 9, EOS_ID, PAD_ID]] * 2)
    target = torch.tensor([[9, 7, 5, EOS_ID], [9, 7, EOS_ID, PAD_ID]])
    assert select_shortlist(source, target, VOCAB_SIZE, 3).tolist() == [EOS_ID, 5, 7]


@pytest.mark.parametrize("teacher_weight", [0.0, 0.3, 1.0])
def test_distillation_loss_mixes_two_cross_entropies(teacher_weight):
    torch.manual_seed(0)
    (logits, teacher_logits), target = torch.randn(2, 3, 6), torch.tensor([4, 5, PAD_ID])
    hard = torch.nn.functional.cross_entropy(logits[:2], target[:2])
    soft = torch.nn.functional.cross_entropy(logits[:2], teacher_logits[:2].softmax(1))
    actual = DistillationLoss()(logits, teacher_logits, target, torch.full([3], teacher_weight))
    torch.testing.assert_close(actual, torch.lerp(hard, soft, teacher_weight))


def test_search_spells_only_valid_utf8_with_byte_tokens():
    tokenizer = zoo.load("seq2seq-transformer").tokenizer
    byte_ids = [tokenizer.piece_to_id(f"<0x{byte:02X}>") for byte in [*"œ€a".encode(), 0xFF]]
    shortlist = torch.tensor([EOS_ID, tokenizer.unk_id(), *byte_ids])
    vocab_size = len(tokenizer)
    network = randomize_parameters(T5(vocab_size, WIDTH, HEAD_COUNT, 1, 1), 0.5)
    network, source = quantize_t5(network, SOURCE, TARGET), torch.tensor([[EOS_ID]])

    def search_texts(constraint):
        tokens = ShortlistSearch(network, shortlist, constraint)(source, torch.tensor(8)).tokens[0]
        # The length limit can cut off a last character.
        return "".join(text.rstrip("\ufffd") for text in tokenizer.decode(tokens.tolist()))

    assert {"\ufffd", "⁇"} & set(search_texts(NoConstraint()))
    text = search_texts(Utf8Constraint(tokenizer, vocab_size))
    assert not text.isascii() and not {"\ufffd", "⁇"} & set(text)
