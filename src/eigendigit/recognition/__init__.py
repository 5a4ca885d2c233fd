"""From the ink of one field to its text, with a confidence."""
