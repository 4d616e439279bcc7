"""python examples/translate.py exported/seq2seq-transformer "Where is the station?"

Translates using only the exported files. Requires: pip install onnxruntime sentencepiece
"""

import os
import sys
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import sentencepiece

if len(sys.argv) < 3:
    sys.exit(__doc__)
model_directory = Path(sys.argv[1])
tokenizer = sentencepiece.SentencePieceProcessor(
    model_file=str(model_directory / "tokenizer.model")
)
session = onnxruntime.InferenceSession(model_directory / "translate.onnx")

for sentence in sys.argv[2:]:
    source = np.array([tokenizer.encode(sentence, add_eos=True)], np.int64)
    [tokens] = session.run(["tokens"], {"source": source, "beam": np.array(4, np.int64)})
    print(tokenizer.decode(tokens[0, 0].tolist()))  # tokens is (batch, beam, length), best first
