"""From pixels to located, clean inks: paper, ruling, marks, then lines or cells."""
