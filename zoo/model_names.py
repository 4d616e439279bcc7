"""The names of the bundled models, by task class, for the overloads of `zoo.load`.

Only type checkers use these: the models themselves are discovered in `exported/`. A test fails if
a bundled model that has a task class is missing here.
"""

from typing import Literal

type BoltzmannMachineName = Literal["rbm-mnist"]
type ClassifierName = Literal[
    "plain-20", "plain-32", "plain-56", "resnet-20", "resnet-32", "resnet-56"
]
type CodecName = Literal["codec-mnist"]
type EmbedderName = Literal["jepa-ema", "jepa-infonce", "jepa-naive", "jepa-vicreg"]
type Energy2DName = Literal["family-energy"]
type EnergyModelName = Literal[
    "contrastive-cd",
    "contrastive-nce",
    "ebm-free-form-energy",
    "ebm-free-form-hinge",
    "ebm-free-form-log",
    "ebm-free-form-lvq2",
    "ebm-free-form-mce",
    "ebm-free-form-mee",
    "ebm-free-form-nll",
    "ebm-free-form-perceptron",
    "ebm-free-form-square-exp",
    "ebm-free-form-square-square",
    "ebm-regression-energy",
    "ebm-regression-hinge",
    "ebm-regression-log",
    "ebm-regression-lvq2",
    "ebm-regression-mce",
    "ebm-regression-mee",
    "ebm-regression-nll",
    "ebm-regression-perceptron",
    "ebm-regression-square-exp",
    "ebm-regression-square-square",
    "ebm-two-tower-energy",
    "ebm-two-tower-hinge",
    "ebm-two-tower-log",
    "ebm-two-tower-lvq2",
    "ebm-two-tower-mce",
    "ebm-two-tower-mee",
    "ebm-two-tower-nll",
    "ebm-two-tower-perceptron",
    "ebm-two-tower-square-exp",
    "ebm-two-tower-square-square",
    "landscape-fork",
]
type Flow2DName = Literal[
    "flow-checkerboard", "flow-iaf", "flow-maf", "flow-moons", "flow-rings", "flow-spiral"
]
type GAN2DName = Literal["family-gan"]
type HopfieldName = Literal["hopfield"]
type ImageFlowName = Literal["flow-fashion", "flow-mnist"]
type ODE2DName = Literal["family-diffusion", "family-flow-matching"]
type PixelCNNName = Literal[
    "pixelcnn-cifar", "pixelcnn-gated-fashion", "pixelcnn-gated-mnist", "pixelcnn-mnist"
]
type TarFlowName = Literal["tarflow-cifar", "tarflow-fashion", "tarflow-mnist"]
type TranslatorName = Literal[
    "seq2seq-attention",
    "seq2seq-forward",
    "seq2seq-large",
    "seq2seq-reversed",
    "seq2seq-transformer",
]
type VAE2DName = Literal["family-vae"]
