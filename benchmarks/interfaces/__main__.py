"""Times the interfaces on made-up tables: python -m benchmarks.interfaces [PART]...

targets     `suggest` beyond the bare fit, and `repository seed`, beside release e5f8955
tall_fit    a fit of 100,000 rows beside the release; the target is half the time at no more error
commands    every command on a small table, beside the release if it has that command
large       the commands that read a table, on 100,000 rows, beside the release
launcher    every command through `mlflow run`
whole_seed  `repository seed` to its end
python      the calls of the Python interface
predict     `predict` on a million rows
served      requests to `mlflow models serve`
"""

import argparse

from benchmarks.interfaces.calls import predict, python, served
from benchmarks.interfaces.commands import commands, large, launcher, whole_seed
from benchmarks.interfaces.targets import tall_fit, targets
from benchmarks.interfaces.timing import in_new_folder

PARTS = {
    part.__name__: part
    for part in (targets, tall_fit, commands, large, launcher, whole_seed, python, predict, served)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", choices=PARTS, metavar="PART")
    for name in parser.parse_args().parts or PARTS:
        with in_new_folder():
            PARTS[name]()
