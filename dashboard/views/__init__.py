"""The views, by topic. A view renders controls and a chart; `zoo.analysis` computes its result."""
