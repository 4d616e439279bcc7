"""CSS selectors for the parts of a dashboard page. `st-key-*` classes come from container keys."""

DIAGRAM = "figure.diagram"
CHART = ".st-key-chart-area :is(svg.marks, [data-testid=stDataFrame], .st-key-gallery)"
EXPLANATION = ".st-key-explanation"
CONTROLS = ".st-key-controls"
ERRORS = "[data-testid=stException], [data-testid=stAlert]"
