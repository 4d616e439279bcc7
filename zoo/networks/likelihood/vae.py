"""A VAE of 2-D points: Kingma and Welling, "Auto-Encoding Variational Bayes" (2013)."""

import torch
from torch import Tensor, nn

from .gaussian import compute_gaussian_log_prob
from .mlp import build_mlp

LATENT_DIM = 2


class VAE(nn.Module):
    """A Gaussian encoder q(z | x) and decoder p(x | z), each an MLP with `width` hidden units."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder = build_mlp(2, width, 2 * LATENT_DIM)
        self.decoder = build_mlp(LATENT_DIM, width, 2)
        self.decoder_log_std = nn.Parameter(torch.tensor(-1.5))

    def compute_elbo_terms(self, points: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Reparameterize standard normal `noise` (N, K, 2) as K samples of z for each of `points`.

        Returns:
            log p(x | z) and log p(z) - log q(z | x), each (N, K), in nats.
        """
        mean, log_std = self.encoder(points).unsqueeze(1).split([2, 2], 2)
        z = mean + log_std.exp() * noise
        residual = (points.unsqueeze(1) - self.decoder(z)) / self.decoder_log_std.exp()
        residual_log_prob = compute_gaussian_log_prob(residual.view(-1, 2)).view(z.size(0), -1)
        log_likelihood = residual_log_prob - 2 * self.decoder_log_std
        return log_likelihood, ((noise * noise - z * z) / 2 + log_std).sum(2)

    def forward(self, points: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ELBO and the importance-sampling estimate of log p(x), each (N,), in nats.

        The ELBO is the mean of the K log importance weights. The estimate is the log of their mean.
        """
        log_likelihood, log_prior_ratio = self.compute_elbo_terms(points, noise)
        log_weights = log_likelihood + log_prior_ratio
        sample_count = torch.ones_like(log_weights).sum(1)  # K, as a tensor for ONNX
        return log_weights.mean(1), log_weights.logsumexp(1) - sample_count.log()

    def sample(self, noise: Tensor) -> Tensor:
        """Map standard normal `noise` (N, 4) to points. It holds z, then the decoder's noise."""
        return self.decoder(noise[:, :2]) + self.decoder_log_std.exp() * noise[:, 2:]
