import subprocess
import sys
from importlib.util import find_spec

import pytest


@pytest.mark.skipif(not find_spec("triton"), reason="torch brings Triton only on Linux")
def test_a_process_that_imported_triton_ends_in_silence():
    code = "from relgrid.runtime.collector import collect_rarely; collect_rarely(); import triton"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
