"""Taking frames, underlines and shadows out of crops of one digit, before they are described."""
