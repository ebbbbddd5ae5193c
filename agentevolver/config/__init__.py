"""Settings, secrets and their redaction."""

from .addresses import hide_passwords
from .credentials import looks_like_a_credential, secrets_in
from .editing import assign, restore, without_secrets
from .files import decode_text, detect_encoding, read_settings_file, write_private
from .layers import split_key
from .redactor import REDACTED, TOKEN_PREFIX, RedactedStream, Redactor, count_masks
from .secrets import Destination, Secrets
from .server import Config, find_home
from .types import ConfigError, Origin, Section, Setting, Settings
from .watching import watch

__all__ = [
    "REDACTED",
    "TOKEN_PREFIX",
    "Config",
    "ConfigError",
    "Destination",
    "Origin",
    "RedactedStream",
    "Redactor",
    "Secrets",
    "Section",
    "Setting",
    "Settings",
    "assign",
    "count_masks",
    "decode_text",
    "detect_encoding",
    "find_home",
    "hide_passwords",
    "looks_like_a_credential",
    "read_settings_file",
    "restore",
    "secrets_in",
    "split_key",
    "watch",
    "without_secrets",
    "write_private",
]
