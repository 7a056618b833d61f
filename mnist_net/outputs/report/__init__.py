"""One self-contained HTML page about a model."""

from ...errors import needs_extra

with needs_extra("report"):
    import jinja2  # noqa: F401
    import matplotlib  # noqa: F401
    import PIL  # noqa: F401
