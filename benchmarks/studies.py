"""Print the tables of the methods' own pages in the manual. They have no targets."""

import argparse
from inspect import signature
from pathlib import Path

from cells import tissue
from marking import agents, edges, learning, marked_pores, ridges
from objects import particles, pores
from scribbles import published

STUDIES = {
    study.__name__: study
    for study in (
        particles,
        pores,
        agents,
        marked_pores,
        learning,
        edges,
        ridges,
        tissue,
        published,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=STUDIES)
    parser.add_argument("--data", type=Path, help="the folder of data sets")
    options = parser.parse_args()
    for name in options.names:
        if not signature(STUDIES[name]).parameters:
            STUDIES[name]()
        elif options.data:
            STUDIES[name](options.data)
        else:
            parser.error(f"{name} needs --data")
        print()
