"""The textbook methods beside scikit-learn and plain NumPy, with the answers compared."""

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

import eigendigit as ed
from benchmarks.harness import DATA, seconds, system, table
from eigendigit.base.arrays import Array
from eigendigit.models.neighbours import NearestNeighbour

RANKS = range(5, 21)


def numpy_sweep(x: Array, y: Array, test: Array) -> Array:
    """A thin SVD for each class, and one projection."""
    x, test = x.astype(np.float64), test.astype(np.float64)
    bases = [np.linalg.svd(x[y == c], full_matrices=False)[2][: RANKS[-1]] for c in range(10)]
    energy = ((test @ np.vstack(bases).T) ** 2).reshape(len(test), 10, -1).cumsum(axis=2)
    return energy.argmax(axis=1).T[RANKS[0] - 1 :]


def main() -> None:
    train, held = (ed.load_dataset(DATA / "mnist", split) for split in ("train", "test"))
    x, y, test = train.images.reshape(-1, 784), train.labels, held.images.reshape(-1, 784)
    features = ed.RandomReLUFeatures(1000, random_state=0).fit_transform(test)
    small, labels, rest = features[:7000], held.labels[:7000], features[7000:]
    design = np.insert(small.astype(np.float64), 0, 1, axis=1)
    targets = np.where(labels[:, None] == np.arange(10), 1.0, -1.0)

    def lstsq() -> Array:
        return np.linalg.lstsq(design, targets, rcond=None)[0]

    def row(job, peer, ours, theirs, answer=lambda a: a, their_answer=lambda a: a):
        mine, other = seconds(ours), seconds(theirs, 1)
        same = np.mean(answer(ours()) == their_answer(theirs()))
        return job, f"{mine:.2f} s", peer, f"{other:.2f} s", f"{other / mine:.1f}x", f"{same:.2%}"

    rows = [
        (
            "Least squares, `alpha=1`, 60,000 images",
            "`RidgeClassifier`",
            lambda: ed.LeastSquaresClassifier(1.0).fit(x, y),
            lambda: RidgeClassifier(1.0).fit(x, y),
            *[lambda model: model.predict(test)] * 2,
        ),
        (
            "Subspaces, fit and ranks 5 to 20",
            "NumPy, thin SVDs",
            lambda: ed.SubspaceClassifier(20).fit(x, y).predict_ranks(test, RANKS),
            lambda: numpy_sweep(x, y, test),
        ),
        (
            "Nearest neighbour, 60,000 against 10,000 images",
            "`KNeighborsClassifier`",
            lambda: NearestNeighbour.fit(x, y).predict(test),
            lambda: KNeighborsClassifier(1).fit(x.astype("f4"), y).predict(test.astype("f4")),
        ),
        (
            "1,000 random features, `alpha=0`, 7,000 images",
            "`numpy.linalg.lstsq`",
            lambda: ed.LeastSquaresClassifier(0).fit(small, labels),
            lstsq,
            lambda model: model.predict(rest),
            lambda w: (w[0] + rest @ w[1:]).argmax(axis=1),
        ),
    ]
    print(system())
    header = "Job", "eigendigit", "Peer", "Its time", "Ratio", "Same labels"
    table(header, (row(*parts) for parts in rows))


if __name__ == "__main__":
    main()
