"""Cached sampling from a masked PixelCNN, one wavefront of independent pixels at a time.

Because of the blind spot, a pixel reads at most two columns to its right in the row above. Each row
can therefore start three steps after the previous one, and 109 steps sample 784 pixels.
"""

import torch
from torch import Tensor, nn

from zoo.networks.likelihood.pixelcnn.masked import MASK_A, MASK_B, MaskedPixelCNN
from zoo.networks.likelihood.pixelcnn.neighborhood import create_pixel_buffer

from .outputs import SampleOutput

MIN_SKEW = 1 + max(dx for dy, dx in MASK_A if dy < 0)


class WavefrontSampler(nn.Module):
    """The `sample` entry point of a masked PixelCNN.

    Row y occupies slot `y % slot_count` of a ring. A slot is idle for at least one step between two
    rows, and its zero activation in that step is the convolution's padding.

    Args:
        network: The PixelCNN to sample from.
        skew: Steps between the starts of consecutive rows, at least `MIN_SKEW`. A skew above the
            image's width samples one pixel at a time.
    """

    wavefronts: Tensor  # (steps, slots): the pixel index in each slot, or `pixel_count` if idle
    tap_indices: Tensor  # (slots * taps,): where mask B reads in a block's activation cache

    def __init__(self, network: MaskedPixelCNN, skew: int = MIN_SKEW) -> None:
        super().__init__()
        self.network, self.skew = network, skew
        image_size = network.image_size
        tap_delays = [-(skew * dy + dx) for dy, dx in MASK_B]  # steps since each tap was computed
        self.slot_count, self.pixel_count = image_size // skew + 1, image_size * image_size
        self.cache_steps = max(tap_delays)

        pixel_indices = torch.arange(self.pixel_count)
        y, x = pixel_indices // image_size, pixel_indices % image_size
        idle = torch.full([(skew + 1) * (image_size - 1) + 1, self.slot_count], self.pixel_count)
        self.register_buffer(
            "wavefronts", idle.index_put((skew * y + x, y % self.slot_count), pixel_indices)
        )
        slots, tap_rows = torch.arange(self.slot_count).unsqueeze(1), torch.tensor(MASK_B)[:, 0]
        tap_steps = self.cache_steps - torch.tensor(tap_delays)
        tap_slots = (slots + tap_rows) % self.slot_count
        self.register_buffer("tap_indices", (tap_steps * self.slot_count + tap_slots).flatten())

    def forward(
        self, noise: Tensor, temperature: Tensor, label: Tensor, known: Tensor, known_rows: Tensor
    ) -> SampleOutput:
        """Sample images, and return them with their log-probabilities at temperature 1.

        Args:
            noise: (N, H, W) uniform noise, or (N, H, W, 4) for RGB.
            temperature: A scalar. Values below 1 narrow each conditional distribution.
            label: Unused. All PixelCNN samplers have the same signature.
            known: (N, H, W[, 3]) images to complete.
            known_rows: A scalar: the number of top rows that are copied from `known`.
        """
        batch_size, width = noise.size(0), self.network.width
        channel_count, noise_dim = self.network.head.channel_count, self.network.head.noise_dim
        temperature = temperature.clamp(min=1e-6)
        pixel_buffer = create_pixel_buffer(known)
        noise = noise.reshape(batch_size, self.pixel_count, noise_dim)
        position_embedding = self.network.get_position_embedding().flatten(0, 1)
        cache = noise.new_zeros(
            [len(self.network.blocks), batch_size, self.cache_steps * self.slot_count, width // 2]
        )
        log_prob = noise.new_zeros([batch_size, self.slot_count, channel_count])
        # The bound comes from an input's shape, because ONNX export would unroll a constant.
        for step in range((self.skew + 1) * (known.size(1) - 1) + 1):
            wavefront = self.wavefronts[step]
            is_active = (wavefront < self.pixel_count).unsqueeze(1)
            indices = wavefront.clamp(max=self.pixel_count - 1)
            slot_mask = is_active.to(torch.float32)
            taps = self.network.neighborhood.tap_indices.index_select(0, indices).view(-1)
            neighbors = pixel_buffer.index_select(1, taps)
            neighbors = neighbors.view(batch_size * self.slot_count, -1, channel_count)
            hidden = self.network.input_projection(self.network.head.encode_neighbors(neighbors))
            hidden = hidden.view(batch_size, self.slot_count, -1)
            hidden = hidden + position_embedding.index_select(0, indices)
            hidden, cache = self.run_blocks(hidden, cache, slot_mask)
            distribution = self.network.forward_head(hidden.view(-1, width), neighbors)

            step_noise = noise.index_select(1, indices).view(-1, noise_dim)
            sampled = self.network.head.sample(distribution, step_noise, temperature)
            current = pixel_buffer.index_select(1, wavefront)
            is_unknown = (wavefront >= known_rows * self.network.image_size).unsqueeze(1)
            pixels = torch.where(is_active & is_unknown, sampled.view_as(current), current)
            pixel_buffer = pixel_buffer.scatter(
                1, wavefront.view(1, -1, 1).expand_as(pixels), pixels
            )
            step_log_probs = self.network.head.log_prob(
                distribution, pixels.view(-1, channel_count)
            )
            log_prob = log_prob + slot_mask * step_log_probs.view_as(log_prob)
        images = pixel_buffer[:, :-1].reshape_as(known).to(torch.uint8)
        return SampleOutput(images, log_prob.sum((1, 2)))

    def run_blocks(self, hidden: Tensor, cache: Tensor, slot_mask: Tensor) -> tuple[Tensor, Tensor]:
        """Run the residual blocks on one wavefront, and return its state and the updated cache.

        Args:
            hidden: (N, slots, width) input of the first block.
            cache: (blocks, N, cache_steps * slots, width / 2) bottleneck activations, oldest first.
            slot_mask: (slots, 1), 0 for idle slots and otherwise 1.
        """
        updated_cache: list[Tensor] = []
        for index, block in enumerate(self.network.blocks):
            bottleneck = block.down_projection(hidden).relu() * slot_mask
            activations = torch.cat([cache[index], bottleneck], 1)
            taps = activations.index_select(1, self.tap_indices)
            taps = taps.view(-1, self.slot_count, block.masked_conv.in_features)
            hidden = hidden + block.up_projection(block.masked_conv(taps).relu())
            updated_cache += [activations[:, self.slot_count :]]
        return hidden, torch.stack(updated_cache)
