"""From the pictures of one field to its text, with a confidence."""
