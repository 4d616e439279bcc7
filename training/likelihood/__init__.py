"""Likelihood-based models: PixelCNNs, normalizing flows, a lossless codec and 2-D baselines."""
