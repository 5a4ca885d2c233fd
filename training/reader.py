"""Rebuild the bundled reader: `python -m training.reader`. See docs/bundled-model.md."""

import argparse
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.harness import DATA
from eigendigit.learning.layers import line_reader
from eigendigit.recognition.reader import Reader, Replay
from eigendigit.recognition.storage import BUNDLED, load_reader
from eigendigit.recognition.strips import strip_of
from training import calibration
from training.network import SYMBOLS, echoed, in_background, train
from training.second import build
from training.synthetic.dice import Dice
from training.synthetic.hands import Hands, load_hands
from training.synthetic.photo import random_crop

STEPS = 54_000
_TRAINING_SEED, _REPLAY_SEED = 0, 1
_REPLAY, _REPLAY_WIDTH = 1400, 128  # strips, and the most columns in one


def replay_of(hands: Hands, size: int = _REPLAY) -> Replay:
    dice = Dice(_REPLAY_SEED)
    drawn = (strip_of(random_crop(hands, dice).grey) for _ in count())
    strips = list(islice((strip for strip in drawn if strip.shape[1] <= _REPLAY_WIDTH), size))
    return Replay(np.hstack(strips), np.array([strip.shape[1] for strip in strips]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED)
    parser.add_argument("--steps", type=int, default=STEPS, help="batches of about 90 crops")
    parser.add_argument("--checkpoint", type=Path, default=Path("build/line-reader.pt"))
    parser.add_argument("--second", action="store_true", help="rebuild the kernel reader too")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the result then does not depend on the number of cores
    cv2.setNumThreads(1)
    arguments.checkpoint.parent.mkdir(parents=True, exist_ok=True)

    hands = load_hands(DATA)
    source = echoed(in_background(hands, _TRAINING_SEED))
    network = train(source, arguments.steps, arguments.checkpoint)
    network = calibration.leaning(network, SYMBOLS)
    replay = replay_of(hands)
    second = build.build(DATA, build.Plan()) if arguments.second else load_reader().second
    reader = Reader(line_reader(SYMBOLS, network, replay.each()), second, calibration.START, replay)
    replace(reader, calibration=calibration.calibrate(reader)).save(arguments.output)


if __name__ == "__main__":
    main()
