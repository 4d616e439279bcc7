"""The pages about models with a tractable likelihood."""

from . import classification, compression, families, flows, ood, pixelcnn, tarflow

PAGES = (
    pixelcnn.PAGE,
    flows.PAGE,
    tarflow.PAGE,
    compression.PAGE,
    classification.PAGE,
    ood.PAGE,
    families.PAGE,
)
