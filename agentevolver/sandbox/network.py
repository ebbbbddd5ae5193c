"""The host's proxy, certificate and package index settings, for a process that can reach other hosts."""

import configparser
import os
import re
from contextlib import suppress
from pathlib import Path

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT"),
)
_INDEXES = ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "NPM_CONFIG_REGISTRY")
_PIP_FILES = ("/etc/pip.conf", "~/.pip/pip.conf", "~/.config/pip/pip.conf")
_CREDENTIALS = re.compile(r"^(\w+://)?[^/]*@")


def network_settings(*, proxies: bool) -> tuple[dict[str, str], list[str]]:
    """Return variables to set and the files they name. A user name and password in an address stay behind."""
    names = (*(*_PROXIES, *map(str.lower, _PROXIES)) * proxies, *_CERTIFICATES, *_INDEXES)
    env = _from_pip_files() | {name: os.environ[name] for name in names if os.environ.get(name)}
    if "PIP_INDEX_URL" in env and "UV_INDEX_URL" not in env:
        env.setdefault("UV_DEFAULT_INDEX", env["PIP_INDEX_URL"])
    files = [env[name] for name in _CERTIFICATES if name in env]
    return {name: _CREDENTIALS.sub(r"\1", value) for name, value in env.items()}, files


def _from_pip_files() -> dict[str, str]:
    parser = configparser.RawConfigParser()
    with suppress(configparser.Error, UnicodeError):
        parser.read(Path(each).expanduser() for each in _PIP_FILES)
    values = {"PIP_INDEX_URL": "index-url", "PIP_CERT": "cert"}
    return {name: parser["global"][key] for name, key in values.items() if parser.has_option("global", key)}
