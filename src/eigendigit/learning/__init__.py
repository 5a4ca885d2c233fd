"""From pairs of a picture and its text to a reader."""
