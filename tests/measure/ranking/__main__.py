"""Fits the weights with which `find` ranks, in two steps.

    python3 tests/measure/ranking dump CASES DUMP [--xerj BINARY]
    python3 tests/measure/ranking fit DUMP... [--write] [--ablate]

`dump` asks a node each query in CASES, and saves the candidates with their signals. That takes as
long as indexing the projects. `fit` then needs only seconds. It prints the accuracy on the cases
that it was fitted on, and on projects that were left out. `--write` replaces the fitted models in
weights.json, and `--ablate` shows what each signal adds on the projects that were left out.

CASES has one JSON object on each line:

    project    a name. Validation leaves out whole projects
    folder     the directory to search, or the Git repository if there is a commit
    commit     optional: the commit to check out, whose history ends there
    query      the text for `find`
    relevant   an object that maps each right file to its right ranges of lines, as [first, last]
               pairs. An empty list accepts any line

`fit` needs NumPy.
"""
import argparse
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    steps = parser.add_subparsers(dest="step", required=True)
    dumping = steps.add_parser("dump")
    dumping.add_argument("cases", type=Path)
    dumping.add_argument("dump", type=Path)
    dumping.add_argument("--xerj", type=Path, default=Path("target/release/xerj"))
    fitting = steps.add_parser("fit")
    fitting.add_argument("dumps", type=Path, nargs="+")
    fitting.add_argument("--write", action="store_true")
    fitting.add_argument("--ablate", action="store_true")
    options = parser.parse_args()
    if options.step == "dump":
        import dump

        dump.run(options.cases, options.dump, options.xerj)
    else:
        import fit

        fit.run(options.dumps, options.write, options.ablate)


main()
