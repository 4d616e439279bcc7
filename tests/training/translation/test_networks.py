"""Invariants of the translation networks, their loss and beam search, at random weights."""

import itertools

import pytest
import torch

import zoo
from tests.support.networks import randomize_parameters
from training.translation.beam_search import BeamSearch, TracedBeamSearch
from training.translation.dropout import apply_dropout
from training.translation.eager import load_network
from training.translation.ensemble import Ensemble
from training.translation.export import AttentionEntry, ScoreEntry
from training.translation.loss import compute_token_cross_entropy
from zoo.networks.translation.lstm import AttentionLSTMSeq2Seq, LSTMSeq2Seq
from zoo.networks.translation.t5 import T5
from zoo.networks.translation.transformer import Transformer
from zoo.text.tokens import EOS_ID, PAD_ID

NETWORK_FACTORIES = {
    "forward": lambda: LSTMSeq2Seq(12, 16, 8, 2, reverse=False),
    "reversed": lambda: LSTMSeq2Seq(12, 16, 8, 2, reverse=True),
    "attention": lambda: AttentionLSTMSeq2Seq(12, 16, 8, 2, reverse=True),
    "transformer": lambda: Transformer(12, 16, 2, 1, 2),
    "t5": lambda: T5(12, 16, 2, 1, 2),
}
SOURCE = torch.tensor([[5, 7, 9, EOS_ID], [4, EOS_ID, PAD_ID, PAD_ID]])
BEAM_WIDTH = torch.tensor(3)
parametrize_architecture = pytest.mark.parametrize("architecture", NETWORK_FACTORIES)


def create_random_network(architecture):
    """Randomize every trainable parameter. The LSTM biases keep their fixed values."""
    network = randomize_parameters(NETWORK_FACTORIES[architecture](), 0.5)
    initial_state = NETWORK_FACTORIES[architecture]().state_dict()
    biases = {key: value for key, value in initial_state.items() if "lstm.bias" in key}
    network.load_state_dict(biases, strict=False)
    return network


def assert_log_probs_close(actual, expected):
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


@parametrize_architecture
def test_beam_hypotheses_are_distinct_and_match_teacher_forced_scores(architecture):
    network = create_random_network(architecture)
    tokens, log_probs = BeamSearch(network)(SOURCE, BEAM_WIDTH)
    for rank in range(3):
        expected = ScoreEntry(network)(SOURCE, tokens[:, rank]).log_probs
        is_token = tokens[:, rank] != PAD_ID
        assert_log_probs_close(log_probs[:, rank][is_token], expected[is_token])
    assert all(not torch.equal(a, b) for a, b in itertools.combinations(tokens[0], 2))


@parametrize_architecture
def test_beam_width_one_is_greedy_decoding(architecture):
    network = create_random_network(architecture)
    tokens = BeamSearch(network)(SOURCE[:1], torch.tensor(1)).tokens[:, 0]
    hidden_states, _ = network(network.encode(SOURCE[:1]), tokens)
    assert torch.equal(network.compute_logits(hidden_states).argmax(2), tokens)


@parametrize_architecture
def test_scores_are_invariant_to_padding(architecture):
    score = ScoreEntry(create_random_network(architecture))
    target = torch.tensor([[6, 8, EOS_ID]] * 2)
    unpadded = score(SOURCE[1:, :2], target[1:]).log_probs
    assert_log_probs_close(score(SOURCE, target).log_probs[1:], unpadded)


@parametrize_architecture
def test_forced_prefix_starts_every_hypothesis_and_keeps_its_log_probs(architecture):
    network = create_random_network(architecture)
    prefix = torch.tensor([[8, 6], [PAD_ID, PAD_ID]])
    trace = TracedBeamSearch(network)(SOURCE, prefix, BEAM_WIDTH)
    assert trace.tokens[0, :, :2].tolist() == [[8, 6]] * 3
    expected = ScoreEntry(network)(SOURCE[:1], prefix[:1]).log_probs[0]
    assert_log_probs_close(trace.log_probs[0, 0, :2], expected)
    unconstrained = BeamSearch(network)(SOURCE[1:], BEAM_WIDTH).tokens[0]
    assert torch.equal(trace.tokens[1, :, : unconstrained.size(1)], unconstrained)


def test_reversed_encoder_equals_forward_encoder_on_reversed_source():
    forward, reversed_ = create_random_network("forward"), NETWORK_FACTORIES["reversed"]()
    reversed_.load_state_dict(forward.state_dict())
    [vectors] = reversed_.encode(SOURCE)
    torch.testing.assert_close(vectors[:1], forward.encode(torch.tensor([[9, 7, 5, EOS_ID]]))[0])
    assert not torch.allclose(vectors[0], forward.encode(SOURCE)[0][0])


def test_attention_weights_are_in_source_order():
    network = create_random_network("attention")
    network.annotation_projection.weight.data.zero_()  # a weight then depends only on its token
    network.decoder[0].lstm.weight_ih_l0.data.zero_()
    source = torch.tensor([[5, 7, 5, 9, EOS_ID, PAD_ID]])
    weights = AttentionEntry(network)(source, SOURCE[:1]).weights[0]
    torch.testing.assert_close(weights[:, 0], weights[:, 2])
    assert not torch.allclose(weights[:, 1], weights[:, 3])
    assert not weights[:, 5].any()


def test_ensemble_averages_member_probabilities():
    members = [create_random_network(name) for name in ("transformer", "attention", "forward")]
    tokens, log_probs = BeamSearch(Ensemble(members))(SOURCE[:1], BEAM_WIDTH)
    probabilities = [ScoreEntry(m)(SOURCE[:1], tokens[:, 1]).log_probs.exp() for m in members]
    is_token = tokens[:, 1] != PAD_ID
    expected = torch.stack(probabilities).mean(0).log()[is_token]
    assert_log_probs_close(log_probs[:, 1][is_token], expected)


def test_sampled_softmax_approximates_full_softmax():
    network = randomize_parameters(Transformer(2000, 16, 2, 1, 1), 0.1)
    exact = compute_token_cross_entropy(network, SOURCE, SOURCE)
    estimates = [
        compute_token_cross_entropy(network, SOURCE, SOURCE, torch.Generator().manual_seed(seed))
        for seed in range(30)
    ]
    assert not torch.equal(estimates[0], estimates[1])
    torch.testing.assert_close(torch.stack(estimates).mean(0), exact, atol=0.15, rtol=0)


def test_dropout_has_its_rate_preserves_the_mean_and_ends_with_its_context():
    layer, ones = torch.nn.Identity(), torch.ones(50, 20, 64)
    with apply_dropout([layer], 0.25, torch.Generator().manual_seed(0)):
        first, second = layer(ones), layer(ones)
    assert float((first == 0).float().mean()) == pytest.approx(0.25, abs=0.02)
    assert float((first * second).mean()) == pytest.approx(1, abs=0.04)
    assert torch.equal(layer(ones), ones)


@pytest.mark.parametrize("architecture", ["reversed", "attention", "transformer"])
def test_bundled_weights_load_into_the_eager_network(architecture):
    model = zoo.load(f"seq2seq-{architecture}")
    texts = "I have a dog.", "J'ai un chien."
    source, target = (torch.tensor([model.tokenizer.encode(t, add_eos=True)]) for t in texts)
    with torch.no_grad():
        log_prob = float(ScoreEntry(load_network(model))(source, target).log_probs.sum())
    assert log_prob == pytest.approx(model.score(texts[0], texts[1:])[0], abs=1e-3)
