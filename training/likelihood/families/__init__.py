"""Generative model families on one 2-D distribution: GAN, VAE, energy, diffusion, flow matching."""
