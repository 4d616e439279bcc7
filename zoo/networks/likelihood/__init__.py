"""Networks of the likelihood topic: PixelCNNs, normalizing flows, the codec and 2-D models."""
