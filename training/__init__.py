"""Scripts that rebuild the files bundled with the package."""
