"""The server's log: one record a line, with its fields, and without secrets."""

import json
import logging
import sys
from typing import Any

from agentevolver.config import Config, Redactor, hide_passwords
from agentevolver.event import timestamp

from .types import GatewaySettings

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_NUMBERS = (int, float, type(None))


class Formatter(logging.Formatter):
    def __init__(self, redactor: Redactor, as_json: bool) -> None:
        super().__init__()
        self._redactor = redactor
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, object] = {
            "time": timestamp(int(record.created * 1000)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        for name, value in vars(record).items():
            if name not in _STANDARD:
                fields.setdefault(name, value if isinstance(value, _NUMBERS) else str(value))
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        fields = hide_passwords(fields)
        # The redactor knows a secret's JSON form too, so one look clears most records.
        if self._as_json and not self._redactor.may_match(text := json.dumps(fields)):
            return text
        clean: dict[str, Any] = self._redactor.redact_data(fields)
        if self._as_json:
            return json.dumps(clean)
        trace = clean.pop("traceback", "").splitlines()
        head = f"{clean.pop('time')} {clean.pop('level'):7} {clean.pop('logger')}: {clean.pop('message')}"
        line = " ".join([head, *(f"{name}={value}" for name, value in clean.items())])
        # Escaped, so that text from a client can neither forge a record nor drive the terminal.
        return "\n  ".join(each if each.isprintable() else repr(each)[1:-1] for each in (line, *trace))


def configure_logs(config: Config) -> None:
    """Send every library's records, and warnings, to standard error. It is for a process's entry point."""
    chosen = config.section(GatewaySettings).log_format
    handler = logging.StreamHandler(sys.stderr)
    as_json = chosen == "json" or (chosen == "auto" and not sys.stderr.isatty())
    handler.setFormatter(Formatter(config.redactor, as_json))
    # Other libraries stay at warnings: below that, HTTP clients log whole requests.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    sys.excepthook = lambda kind, error, trace: logging.critical("Crashed", exc_info=(kind, error, trace))

    def apply_level() -> None:
        logging.getLogger("agentevolver").setLevel(config.section(GatewaySettings).log_level.upper())

    apply_level()
    config.on_change(apply_level)
