"""Image encoders trained by self-supervision."""

from ..array_types import Floats
from ..io.batches import Images
from ..model import Model


class Embedder(Model):
    """The encoder of a joint-embedding predictive architecture (JEPA)."""

    max_batch_size = 256
    min_chunk_size = 16

    def embed(self, images: Images) -> Floats:
        """Return the embeddings (N, embedding_dim) of `images` (N, 28, 28)."""
        return self.run("embed", images=images)["embeddings"]
