"""seq2seq-large: T5-small, cut down and distilled for English to French."""
