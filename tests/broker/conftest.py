import os
import socket
from contextlib import ExitStack, closing

import pytest
import trustme

from .support import Site


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """The only one that this machine trusts. The machine has no proxy."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(path := tmp_path / "machine.pem")
    bundles = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")
    for name in (*bundles, "NODE_EXTRA_CA_CERTS", "PIP_CERT", "GIT_SSL_CAINFO"):
        monkeypatch.setenv(name, str(path))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return authority


@pytest.fixture
def site(authority):
    """Return a function that starts a server."""
    with ExitStack() as stack:
        yield lambda signed_by=authority: stack.enter_context(closing(Site(signed_by)))


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    """Stand in for DNS, in which `desk.test` is on this machine, and list the names that it is asked."""
    real, names = socket.getaddrinfo, []

    def resolve(name, *rest, **options):
        if name in ("127.0.0.1", "localhost", None):
            return real(name, *rest, **options)
        names.append(name)
        if name == "api.desk.test":
            return real("127.0.0.1", *rest, **options)
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return names
