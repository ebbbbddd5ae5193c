"""A certificate authority that lives as long as this process, and that only confined code is told of."""

import secrets
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from .hosts import Host

_KEPT_CERTIFICATES = 256
_LIFETIME = timedelta(days=3650)
_PEM = serialization.Encoding.PEM
_USES = (
    *("digital_signature", "content_commitment", "key_encipherment", "data_encipherment", "key_agreement"),
    *("key_cert_sign", "crl_sign", "encipher_only", "decipher_only"),
)


class Authority:
    """Its private key is kept only in memory."""

    def __init__(self, folder: Path) -> None:
        self.certificate = folder / "authority.pem"
        self.context_for = lru_cache(_KEPT_CERTIFICATES)(self._context_for)
        """Return the TLS context with which the broker answers a client as this host."""
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name("AgentEvolver broker")
        own = (
            self._draft(self._name, self._key, "key_cert_sign", "crl_sign")
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .sign(self._key, hashes.SHA256())
        )
        self.certificate.write_bytes(own.public_bytes(_PEM))

    def _context_for(self, host: Host) -> ssl.SSLContext:
        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.IPAddress(ip_address(host.name)) if host.is_address else x509.DNSName(host.name)
        certificate = (
            self._draft(_name("A host behind the broker"), key, "digital_signature")
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .add_extension(x509.SubjectAlternativeName([name]), critical=False)
            .sign(self._key, hashes.SHA256())
        )
        password = secrets.token_hex().encode()
        locked = serialization.BestAvailableEncryption(password)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        with tempfile.NamedTemporaryFile(dir=self.certificate.parent) as file:  # `ssl` reads only files.
            file.write(key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, locked))
            file.write(certificate.public_bytes(_PEM))
            file.flush()
            context.load_cert_chain(file.name, password=password)
        return context

    def _draft(
        self, subject: x509.Name, key: ec.EllipticCurvePrivateKey, *uses: str
    ) -> x509.CertificateBuilder:
        """With the extensions that strict verification demands, as Python's does from 3.13."""
        now = datetime.now(UTC)
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        return (
            x509.CertificateBuilder(self._name, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + _LIFETIME)
            .add_extension(x509.KeyUsage(**{use: use in uses for use in _USES}), critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(issuer, critical=False)
        )


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])
