import subprocess
import sys

from tests.reading.samples import MARKS, PAGE

SCRIPT = """
import sys
from numba.core.dispatcher import Dispatcher
import eigendigit as ed
from eigendigit.reading.warm_up import warm_up

def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith("eigendigit.")]
    kernels = [k for module in modules for k in vars(module).values() if isinstance(k, Dispatcher)]
    return {(kernel.__name__, types) for kernel in kernels for types in kernel.signatures}

warm_up()
before = loaded()
for layout, path in zip(sys.argv[1::2], sys.argv[2::2]):
    list(ed.read(path, layout))
assert loaded() == before, f"The samples in warm_up.py do not reach {loaded() - before}"
"""


def test_warming_up_reaches_every_kernel_that_real_paper_needs(shared_data):
    arguments = ["page", PAGE, "table", MARKS]
    for name, layout, count in [
        ("cheque-amounts", "number", 20),
        ("clinic-cells", "number", 20),
        ("pages", "page", 3),
        ("tables", "table", 2),
    ]:
        for path in sorted((shared_data / name).rglob("*.jpg"))[:count]:
            arguments += [layout, path]
    subprocess.run([sys.executable, "-c", SCRIPT, *arguments], check=True)
