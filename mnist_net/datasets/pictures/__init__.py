"""Picture files to images like the ones a model was trained on. Needs Pillow."""

from ...errors import needs_extra

with needs_extra("pictures"):
    import PIL  # noqa: F401
