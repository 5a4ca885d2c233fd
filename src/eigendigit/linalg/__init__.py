"""Sums that merge, solves and subspaces, as functions of arrays."""
