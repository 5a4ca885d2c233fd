"""The work folder: stored pages, corrections and taught readers."""
