"""Printed and drawn lines: traced, told from strokes, erased, and assembled into grids."""
