"""The states of an LSTM encoder-decoder at every token of one greedy translation."""

from dataclasses import dataclass

import numpy as np

from ...array_types import Floats
from ...errors import InputError
from ...runtime.graphs import load_graph
from ...tasks.translator import Translator
from ...text.tokens import EOS_ID, PAD_ID, Tokenizer, is_word_start

MAX_SOURCE_TOKENS, MAX_TARGET_TOKENS = 20, 24
CANDIDATE_COUNT = 4
END_LABEL = "<end>"


@dataclass(frozen=True)
class UnrolledTranslation:
    """S source tokens, in the order that the encoder reads them, and T target tokens.

    Attributes:
        translation: The whole text. The other attributes stop at `MAX_TARGET_TOKENS`.
        encoder_states: The top layer's hidden states, (S, hidden size).
        context_vector: Each encoder layer's final hidden state and cell state.
        decoder_states: The top layer's hidden states, (T, hidden size).
        candidates: For each target token, (label, probability) of the token that was written and
            then of the most probable others.
        attention: (T, S), or None if the model has no attention.
    """

    translation: str
    is_reversed: bool
    layer_count: int
    source_tokens: list[str]
    encoder_states: Floats
    context_vector: Floats
    decoder_states: Floats
    candidates: list[list[tuple[str, float]]]
    attention: Floats | None

    @property
    def first_token_index(self) -> int:
        """The index in `source_tokens` of the sentence's first token."""
        return len(self.source_tokens) - 2 if self.is_reversed else 0

    @property
    def first_token_lag(self) -> int:
        """The number of recurrent steps from the first source token to the first target token."""
        return len(self.source_tokens) - self.first_token_index


def unroll_translation(model: Translator, sentence: str) -> UnrolledTranslation:
    """Translate `sentence` greedily with the LSTM `model`, and record its states.

    Raises:
        InputError: If `sentence` has no tokens, or more than `MAX_SOURCE_TOKENS`.
    """
    tokenizer = model.tokenizer
    source = tokenizer.encode(sentence, add_eos=True)
    if not 1 <= len(source) - 1 <= MAX_SOURCE_TOKENS:
        raise InputError(
            f"The sentence has {len(source) - 1} tokens, and the diagram has room for 1 to "
            f"{MAX_SOURCE_TOKENS}. The other tabs accept longer sentences."
        )
    tokens = model.run("translate", source=[source], beam=1)["tokens"][0, 0]
    tokens = tokens[tokens != PAD_ID]
    inputs = {"source": np.array([source]), "target": tokens[None, :MAX_TARGET_TOKENS]}

    graph = load_graph(model, "score")
    lstms = graph.find_nodes("LSTM")  # the outputs are all states, the last state and its cell
    encoder = lstms[: len(lstms) // 2]
    names = [encoder[-1].output, lstms[-1].output, graph.find_nodes("LogSoftmax")[-1].output]
    names += [name for layer in encoder for name in layer.outputs[1:]]
    encoder_states, decoder_states, [log_probs], *final_states = graph.compute_values(names, inputs)

    is_reversed = bool(model.card.training.settings["reverse"])
    word_order = np.arange(len(source) - 1)
    order = [*(word_order[::-1] if is_reversed else word_order), len(source) - 1]
    has_attention = any(entry.name == "attention" for entry in model.card.entries)
    return UnrolledTranslation(
        translation=tokenizer.decode(tokens.tolist()),
        is_reversed=is_reversed,
        layer_count=len(encoder),
        source_tokens=[_format_token(tokenizer, source[index]) for index in order],
        encoder_states=encoder_states[:, 0, 0],
        context_vector=np.concatenate([state.ravel() for state in final_states]),
        decoder_states=decoder_states[:, 0, 0],
        candidates=[
            _list_candidates(tokenizer, *pair)
            for pair in zip(inputs["target"][0].tolist(), log_probs, strict=True)
        ],
        attention=model.run("attention", **inputs)["weights"][0][:, order]
        if has_attention
        else None,
    )


def _list_candidates(
    tokenizer: Tokenizer, written_id: int, log_probs: Floats
) -> list[tuple[str, float]]:
    ranking = np.argsort(-log_probs)[:CANDIDATE_COUNT].tolist()
    token_ids = list(dict.fromkeys([written_id, *ranking]))[:CANDIDATE_COUNT]
    return [(_format_token(tokenizer, i), float(np.exp(log_probs[i]))) for i in token_ids]


def _format_token(tokenizer: Tokenizer, token_id: int) -> str:
    """A token that continues a word gets a leading hyphen."""
    if token_id == EOS_ID:
        return END_LABEL
    text: str = tokenizer.decode([token_id]).strip() or "␣"
    return f"-{text}" if text[0].isalnum() and not is_word_start(tokenizer, token_id) else text
