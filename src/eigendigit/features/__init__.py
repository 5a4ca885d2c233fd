"""Normalisation, distortions, stroke directions, random ReLU and kernel features."""
