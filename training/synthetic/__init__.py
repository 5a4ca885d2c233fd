"""Synthetic photos of fields, from which the line reader learns."""
