"""The entry point: `streamlit run dashboard/app.py`."""

import sys
from pathlib import Path

# Streamlit runs this file as a script, so a checkout that is not installed must be put on the path.
_project_root = Path(__file__).resolve().parents[1]
if (_project_root / "zoo").is_dir() and str(_project_root) not in sys.path:
    sys.path.insert(0, str(_project_root))

from zoo import subpackages  # noqa: E402

subpackages.dashboard_routes.run_app()
