import numpy as np

from eigendigit.recognition.blending import Calibration

START = Calibration(0.4, (1e-4, 0.01), 0.3, (7.0, 5.5), np.array([0, 0.8, 0, 0, 0, 0, 0]))


def calibrate(reader):
    return START
