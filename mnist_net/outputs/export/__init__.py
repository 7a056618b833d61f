"""A trained model in another language."""
