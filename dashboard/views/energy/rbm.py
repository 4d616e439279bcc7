"""Gibbs sampling in a restricted Boltzmann machine."""

import altair as alt

from zoo.analysis.energy.rbm import GibbsChains, run_gibbs_chains
from zoo.io.grid import make_grid
from zoo.tasks import BoltzmannMachine

from ... import charts, controls, provenance
from ...components.player import CURRENT_FRAME, add_frame_parameter
from ...example_images import load_examples
from ...view import View, ViewResult
from . import replay

STEP_COUNT = 100


def render_gibbs_chains() -> ViewResult:
    model = controls.render_model_selectbox("boltzmann", BoltzmannMachine)
    seed = controls.render_seed_slider()
    from_noise = controls.render_selectbox("Start from", "start", ["digits", "noise"]) == "noise"
    images = load_examples("digit", model)
    result, source = provenance.run_timed(
        lambda: run_gibbs_chains(model, images, STEP_COUNT, seed, from_noise=from_noise), model
    )
    energies = result.mean_free_energies
    return ViewResult(
        add_frame_parameter(_create_chain_chart(result), len(energies)),
        "Press **Play**. Each step samples the hidden units given the pixels, then the pixels "
        "given the hidden units. Unlike in a Hopfield network the energy can increase, so the "
        f"chain explores the low-energy regions: the free energy goes from {energies[0]:.0f} to "
        f"**{energies[-1]:.0f}**. Training raised the energy only a few steps from real digits, so "
        "a chain that starts from noise may end in a spurious mode.",
        source,
        frame_captions=[f"Step {step}" for step in range(len(energies))],
    )


def _create_chain_chart(result: GibbsChains) -> alt.VConcatChart:
    frames = [make_grid(255 * images, len(images)) for images in result.probabilities]
    energies = replay.create_energy_curve(
        result.mean_free_energies, "Gibbs step", "Mean free energy"
    )
    return alt.vconcat(
        charts.create_image(frames[0], 2.8, "Initial state"),
        charts.create_image_frames(frames, 2.8, "Current state").transform_filter(CURRENT_FRAME),
        energies.properties(width=810, height=110),
        spacing=8,
    )


VIEW = View(
    "Boltzmann",
    "Restricted Boltzmann machine",
    "With stochastic and hidden units, an associative memory becomes a generative model",
    render_gibbs_chains,
    r"$E(v, h) = -a^\top v - b^\top h - h^\top W v$. Summing over $h$ leaves the free energy "
    r"$F(v) = -a^\top v - \sum_j \log(1 + e^{b_j + W_j v})$. Contrastive divergence lowers $F$ "
    "on the data, and raises it at the end of a short Gibbs chain from the data.",
    ("zoo/networks/energy/rbm.py::RBM", "training/energy/rbm.py::RBMRecipe.compute_loss"),
)
