"""The repository, the stored fixtures and the public data."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
DATA = Path(os.environ.get("RELGRID_DATA", ROOT.parent / "shared" / "data"))
