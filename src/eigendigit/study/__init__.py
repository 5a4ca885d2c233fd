"""The textbook analyses, their figures and the report."""
