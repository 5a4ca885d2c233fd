"""The eigendigit command. Commands import their work lazily, so that it starts fast."""
