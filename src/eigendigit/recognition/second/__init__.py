"""The second opinion: cut cleaned ink into pieces, and score their runs with kernel machines."""
