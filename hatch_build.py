"""Compiles the kernels while the package is built, so that the first `read` or fit need not."""

import os
import subprocess
import sys
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COMPILED = "src/eigendigit/base/compiled"
PATIENCE_SECONDS = 600

# Kernels that are already there are loaded, not compiled.
SCRIPT = """
import sys
sys.path.insert(0, "src")
from eigendigit.base.machine_code import SHIPPED, remove_unused
from eigendigit.features.warm_up import warm_up as warm_up_classifier
from eigendigit.reading.warm_up import warm_up
warm_up()
warm_up_classifier()
remove_unused(SHIPPED)
"""


class CompileKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(self.root, COMPILED))}
        line = [sys.executable, "-B", "-c", SCRIPT]
        try:
            subprocess.run(
                line, cwd=self.root, env=environment, check=True, timeout=PATIENCE_SECONDS
            )
        except (OSError, subprocess.SubprocessError):
            self.app.display_warning("The kernels were not compiled. The first read will do it.")
        build_data["artifacts"].append(f"/{COMPILED}")  # which Git ignores
