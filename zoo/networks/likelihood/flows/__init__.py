"""Normalizing flows. `forward` maps data to a Gaussian latent, and `inverse` maps it back."""
