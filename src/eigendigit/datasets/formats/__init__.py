"""A reader for each file format. Each gives named arrays, and knows nothing of images or labels."""
