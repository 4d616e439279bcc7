"""The translation page: sequence-to-sequence models, from the LSTM to the Transformer."""

from ...view import DIAGRAM_VIEW_ID, Page, View
from . import decoding, diagram, evaluation, representations, translate

DECODING_MATH = r"""
The model is autoregressive: it factorizes the probability of a French sentence $y$ by token.

$$\log p(y \mid x) = \sum_t \log p(y_t \mid y_{<t}, x)$$

Exhaustive search is intractable. Beam search of width $K$ extends $K$ prefixes by every token, and
keeps the $K$ most probable results.
"""
CONTEXT_VECTOR_MATH = r"""
The encoder reads $x_1 \dots x_S$. Its final state, the context vector $v$, initializes the decoder:

$$p(y \mid x) = \prod_t p(y_t \mid v, y_{<t})$$

The size of $v$ does not depend on $S$. In forward order, word $i$ is about $S$ steps from its
translation. In reversed order, it is about $2i$ steps away.
"""
ATTENTION_MATH = r"""
The encoder produces a key $k_s$ and a value $v_s$ for each source token. For each target token, the
decoder computes a query $q$, and takes a weighted mean of the values:

$$a_s = \operatorname{softmax}_s\left(q \cdot k_s / \sqrt{d}\right), \qquad c = \sum_s a_s v_s$$
"""
ENSEMBLE_MATH = r"""
An ensemble of $M$ models searches with $\frac{1}{M} \sum_m p_m(y_t \mid y_{<t}, x)$. Reranking
leaves the search unchanged, and selects from its n-best list by
$\left(\log p_\text{generator}(y \mid x) + \log p_\text{reranker}(y \mid x)\right) / |y|$.
"""

NETWORKS = "zoo/networks/translation"
TRAINING = "training/translation"

DIAGRAM_VIEW = View(
    DIAGRAM_VIEW_ID,
    "Diagram",
    "An encoder reads the sentence, and a decoder writes its translation",
    diagram.render_unrolled_diagram,
    CONTEXT_VECTOR_MATH + ATTENTION_MATH,
    (f"{NETWORKS}/lstm.py::LSTMSeq2Seq.run_encoder", f"{NETWORKS}/lstm.py::LSTMSeq2Seq.forward"),
)
PAGE = Page(
    "translation",
    "Translation",
    (
        View(
            "Translate",
            "Translate",
            "One network reads English and writes French",
            translate.render_model_comparison,
            DECODING_MATH,
            (
                f"{NETWORKS}/lstm.py::LSTMSeq2Seq.forward",
                f"{NETWORKS}/transformer.py::DecoderLayer.forward",
            ),
        ),
        View(
            "The beam",
            "Beam search",
            "A translation is the best hypothesis of a search",
            decoding.render_beam_search,
            DECODING_MATH,
            (f"{TRAINING}/beam_search.py::BeamSearch.run_search",),
        ),
        View(
            "The vector",
            "Context vector",
            "A whole sentence passes through one vector",
            representations.render_context_vectors,
            CONTEXT_VECTOR_MATH,
            (f"{NETWORKS}/lstm.py::LSTMSeq2Seq.run_encoder",),
        ),
        View(
            "Length",
            "Sentence length",
            "A fixed-size vector is a bottleneck for long sentences",
            evaluation.render_bleu_by_length,
            CONTEXT_VECTOR_MATH,
        ),
        View(
            "Reversal",
            "Source reversal",
            "Reversing the source sentence makes it easier to learn",
            evaluation.render_source_reversal,
            CONTEXT_VECTOR_MATH,
            (f"{NETWORKS}/lstm.py::LSTMSeq2Seq.get_input_order",),
            has_controls=False,
        ),
        View(
            "Attention",
            "Attention",
            "Attention aligns each target word with the source words",
            representations.render_attention,
            ATTENTION_MATH,
            (
                f"{NETWORKS}/attention.py::compute_attention",
                f"{NETWORKS}/lstm.py::AttentionLSTMSeq2Seq.apply_attention",
            ),
        ),
        View(
            "Rescoring",
            "Rescoring",
            "A model that generates translations can also score them",
            decoding.render_rescoring,
            DECODING_MATH,
            (f"{TRAINING}/export.py::ScoreEntry.forward",),
        ),
        View(
            "Ensembles",
            "Ensembles",
            "Ensembling and reranking often help, even with a weaker model",
            evaluation.render_ensembles,
            ENSEMBLE_MATH,
            (
                f"{TRAINING}/ensemble.py::Ensemble.decode_step",
                f"{TRAINING}/studies.py::rerank_n_best",
            ),
        ),
        View(
            "Scores",
            "BLEU and chrF",
            "Translating news takes far more training text",
            evaluation.render_test_scores,
        ),
        View(
            "A file",
            "Text file",
            "A text file is translated line for line",
            translate.render_file_translation,
        ),
    ),
).prepend_diagram(DIAGRAM_VIEW, menu_path="seq2seq")
