"""Rebuild the ten bases that the Draw view shows.

    python -m training.subspaces DATA_FOLDER

They come from MNIST's training digits and the European digits, prepared as a drawing is.
"""

import sys
from pathlib import Path

import numpy as np

import eigendigit as ed
from eigendigit.data.pictures import load_picture
from eigendigit.datasets.labels_file import read_labels_file
from eigendigit.models.file import write_model_file
from eigendigit.reading.locating import locate
from eigendigit.web.drawing import BASES_FILE, standardise

RANK = 15


def main(folder: Path) -> None:
    mnist = ed.load_dataset(folder / "mnist", split="train")
    european = read_labels_file(folder / "european-digits/labels.csv")[::2]
    places = ((locate(load_picture(row.path), "number").places, row.text) for row in european)
    found = [(some[0].ink, int(text)) for some, text in places if some]
    inks = [*mnist.images[:15_000], *(ink for ink, _ in found)]
    labels = [*mnist.labels[:15_000], *(label for _, label in found)]
    digits = np.stack([standardise(ink).ravel() for ink in inks])
    model = ed.SubspaceClassifier(rank=RANK).fit(digits, labels)
    bases = np.stack([basis.T for basis in model.bases_]).astype(np.float16)
    write_model_file(BASES_FILE, {"kind": "drawing bases"}, {"bases": bases})
    print(f"Wrote {BASES_FILE}: {model.score(digits, labels):.1%} of its own digits are right.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
