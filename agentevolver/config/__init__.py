"""Settings, secrets and their redaction."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .addresses import hide_passwords as hide_passwords
    from .credentials import looks_like_a_credential as looks_like_a_credential
    from .credentials import names_a_secret as names_a_secret
    from .credentials import secrets_in as secrets_in
    from .editing import assign as assign
    from .editing import restore as restore
    from .editing import restore_table as restore_table
    from .editing import table_in as table_in
    from .editing import without_secrets as without_secrets
    from .files import MAX_SETTINGS_FILE_BYTES as MAX_SETTINGS_FILE_BYTES
    from .files import UNSAVED as UNSAVED
    from .files import decode_text as decode_text
    from .files import detect_encoding as detect_encoding
    from .files import read_settings_file as read_settings_file
    from .files import remove_unsaved as remove_unsaved
    from .files import write_private as write_private
    from .layers import split_key as split_key
    from .redactor import REDACTED as REDACTED
    from .redactor import TOKEN_PREFIX as TOKEN_PREFIX
    from .redactor import RedactedStream as RedactedStream
    from .redactor import Redactor as Redactor
    from .redactor import count_masks as count_masks
    from .secrets import Destination as Destination
    from .server import Config as Config
    from .server import find_home as find_home
    from .types import SECTIONS as SECTIONS
    from .types import ConfigError as ConfigError
    from .types import Section as Section
    from .types import Setting as Setting
    from .types import Settings as Settings
    from .watching import watch as watch
    from .yaml_limits import ShallowBrackets as ShallowBrackets
else:
    __getattr__ = lazy_exports(__name__)
