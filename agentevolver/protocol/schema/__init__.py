"""The protocol, written out from the very types that validate it."""

import json
from typing import Literal

from .document import protocol_schema
from .markdown import to_markdown
from .typescript import to_typescript


def render_schema(form: Literal["json", "typescript", "markdown"]) -> str:
    schema = protocol_schema()
    match form:
        case "json":
            return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
        case "typescript":
            return to_typescript(schema)
        case "markdown":
            return to_markdown(schema)
