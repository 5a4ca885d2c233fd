import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("own", "wanted"), [({}, "1"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_onnx_runtimes_telemetry_is_off_unless_the_user_has_chosen(own, wanted):
    others = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    script = "import eigendigit, os; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    printed = subprocess.check_output([sys.executable, "-c", script], env=others | own, text=True)
    assert printed.strip() == wanted
