"""The scikit-learn faces of the models: they validate, then call down."""
