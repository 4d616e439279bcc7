"""Autoregressive image models.

Shapes in this package use N for images, H and W for their height and width, C for color channels
and M for the number of predicted pixels. A *pixel index* counts pixels in raster order across the
whole batch: `(image * H + row) * W + column`.

TorchScript cannot read module-level constants, so modules copy those they need into attributes.
"""
