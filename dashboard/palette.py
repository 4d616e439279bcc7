"""Semantic colors, shared by all pages. The hues are from the color-blind-safe Okabe-Ito set."""

POSITIVE = "#0072b2"  # no collapse, residual networks, positive samples
NEGATIVE = "#d55e00"  # collapse, plain networks, negative samples
WARNING = "#e69f00"  # stalled training, low confidence
MODEL = "#7a6bd1"  # model outputs
SELECTED = "#009e73"  # the user's selection
REFERENCE = "#8a8a8a"  # baselines, controls and published results
DATA = "#ffffff"  # data points over a heatmap

# From shallow networks to deep ones.
POSITIVE_SHADES = ("#9fd3f2", "#4aa6de", POSITIVE, "#5a4fcf")
NEGATIVE_SHADES = ("#f5c4a0", "#ec9350", "#c85000", "#b0204a")
RGB = {"red": "#d55e00", "green": "#009e73", "blue": "#0072b2"}  # image channels
COLLAPSE_STATUS = {"healthy": POSITIVE, "stalled": WARNING, "collapsed": NEGATIVE}
ENERGY_RAMP = ("#151236", "#3d3487", "#7a6bd1", "#bfb4ee", "#f6f1e4")  # low energy to high
SIGNED_RAMP = ("#ffe3a3", "#c9821a", ENERGY_RAMP[0], MODEL, "#f1edff")  # negative to positive
METHODS = ("#56b4e9", POSITIVE, MODEL)  # three methods, compared with a NEGATIVE baseline
# Forward LSTM, reversed LSTM, LSTM with attention, Transformer, large Transformer.
TRANSLATION_MODELS = (NEGATIVE, *METHODS, "#cc79a7")
# Paul Tol's muted scheme, with a lighter indigo for the dark theme. Tooltips name the class too.
CLASSES = (
    "#5646b5", "#88ccee", "#44aa99", "#117733", "#999933",
    "#ddcc77", "#cc6677", "#882255", "#aa4499", "#888888",
)  # fmt: skip
