"""Rebuilding the kernel reader, which gives the second opinion."""
