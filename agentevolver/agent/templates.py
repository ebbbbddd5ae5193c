"""Input and output templates: Jinja2 in its sandbox, with no way to a file or to Python."""

from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

MAX_RENDERED_CHARS = 8_000_000


def check_template(source: str, *variables: str) -> str:
    """Return the source, or raise `ValueError` if it is not a template over these variables."""
    from jinja2 import TemplateSyntaxError, meta

    try:
        unknown = meta.find_undeclared_variables(_environment().parse(source)) - set(variables)
    except TemplateSyntaxError as error:
        raise ValueError(f"line {error.lineno} of the template: {error.message}") from None
    if unknown:
        raise ValueError(f"it uses {min(unknown)!r}, but is given only {' and '.join(variables)}")
    return source


def render(source: str, **variables: object) -> str:
    """Fill a template in, or raise `ValueError`. The values are never read as templates themselves."""
    pieces: list[str] = []
    size_chars = 0
    try:
        for piece in _environment().from_string(source).generate(variables):
            pieces.append(piece)
            size_chars += len(piece)
            if size_chars > MAX_RENDERED_CHARS:
                raise ValueError(f"it gave over {MAX_RENDERED_CHARS:,} characters")
    except Exception as error:  # An expression can raise anything.
        raise ValueError(str(error)) from error
    return "".join(pieces)


@lru_cache(maxsize=1)
def _environment() -> "Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    return ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
