"""Every request here goes to a loopback server that the test started. Other addresses are only classified."""

import asyncio
import gzip
import shutil
import socket
import ssl
import subprocess

import pytest
from aiohttp import web

from agentevolver.broker import is_allowed, is_public
from agentevolver.capability import Forbidden

ARTICLE = """<html><head><meta charset="koi8-r"><title>A  page</title><style>p {}</style></head><body>
<nav>Menu</nav><h1>Привет</h1><script>run()</script><p>See <a href="more?a=1">this</a>.</p></body></html>"""
PRIVATE = """
127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
:: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::
"""


@pytest.fixture
async def site():
    """A server whose `pages` map a path to the arguments of its response."""

    async def answer(request):
        site.seen.append(
            (request.host, request.path, request.headers.get("Authorization"), await request.text())
        )
        if request.path == "/never":
            await asyncio.Event().wait()
        return web.Response(**site.pages.get(request.path, {"status": 404}))

    runner = web.ServerRunner(site := web.Server(answer, handler_cancellation=True))
    site.runner = runner
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    site.port, site.pages, site.seen = runner.addresses[0][1], {}, []
    site.url = f"http://127.0.0.1:{site.port}"
    yield site
    await runner.cleanup()


@pytest.fixture
async def session(open_session):
    return await open_session(web={"allow_private": ["127.0.0.1", "::1"]})


def redirect(to):
    return {"status": 302, "headers": {"Location": to}}


def test_only_addresses_on_the_internet_are_public():
    assert [address for address in PRIVATE.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.215.14", "2606:2800:21f::1", "::ffff:93.184.215.14"]))


def test_an_exception_is_a_name_an_address_or_a_network():
    exceptions = ["Wiki.corp", "10.1.0.0/16"]

    assert is_allowed("wiki.corp", "192.168.0.1", exceptions) and is_allowed("other", "10.1.2.3", exceptions)
    assert not is_allowed("wiki.corp.example", "10.2.0.1", exceptions)


async def test_a_page_becomes_markdown_in_its_own_encoding_with_whole_links(session, site):
    site.pages = {
        "/": redirect("docs/a"),
        "/docs/a": {"body": ARTICLE.encode("koi8-r"), "content_type": "text/html"},
    }

    result = await session.call("fetch_page", url=site.url)

    assert result["message"] == f"# Привет\n\nSee [this]({site.url}/docs/more?a=1)."
    assert (result["data"]["title"], result["data"]["url"]) == ("A page", f"{site.url}/docs/a")


async def test_a_private_address_is_refused_however_it_is_spelt(open_session, site):
    session = await open_session()

    for host in (
        "127.0.0.1",
        "localhost",
        "2130706433",
        "0x7f.1",
        "[::ffff:127.0.0.1]",
        "example.com@127.0.0.1",
    ):
        assert "private address" in await session.refusal("fetch_page", url=f"http://{host}:{site.port}/")
    assert site.seen == []


async def test_a_redirect_is_checked_again_and_the_checked_address_is_the_one_used(
    open_session, site, monkeypatch
):
    lookups, look_up = [], socket.getaddrinfo

    def resolve(host, *arguments, **options):
        lookups.append(host)
        return look_up("127.0.0.1" if host in ("site.test", b"site.test") else host, *arguments, **options)

    session = await open_session(web={"allow_private": ["site.test"]})
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    site.pages = {"/": redirect(f"{site.url}/inner")}

    assert "private address" in await session.refusal("fetch_page", url=f"http://site.test:{site.port}/")
    assert [seen[:2] for seen in site.seen] == [(f"site.test:{site.port}", "/")]
    assert lookups.count("site.test") + lookups.count(b"site.test") == 1


async def test_a_huge_or_packed_page_is_cut_and_paged(session, site):
    site.pages = {"/": {"body": gzip.compress(b"x" * 30_000_000, 1), "headers": {"Content-Encoding": "gzip"}}}

    first = await session.ok("fetch_page", url=site.url)
    last = await session.ok("fetch_page", url=site.url, offset=2_999_998)

    assert first.endswith("x\n[3,000,000 characters in all. Continue with offset=30000.]")
    assert last == "xx\n[Only the first 3,000,000 bytes were fetched.]"


async def test_what_cannot_be_fetched_says_why(session, site):
    site.pages = {
        "/loop": redirect("/loop"),
        "/local": redirect("file:///nothing"),
        "/pdf": {"body": b"%PDF", "content_type": "application/pdf"},
        "/bad": {"body": b"not gzip", "headers": {"Content-Encoding": "gzip"}},
    }
    for path, words in [
        ("/missing", "answered 404"),
        ("/loop", "redirects more than"),
        ("/local", "Only http and https"),
        ("/pdf", "not text"),
        ("/bad", "could not be fetched"),
        ("x/", "not a usable address"),
    ]:
        assert words in await session.refusal("fetch_page", url=site.url + path)


async def test_a_server_that_never_answers_is_given_up_on(open_session, site):
    session = await open_session(web={"allow_private": ["127.0.0.0/8"], "timeout_s": 0.3})

    assert "within 0.3 s" in await session.refusal("fetch_page", url=f"{site.url}/never")


async def test_search_is_there_only_with_a_key(open_session, site):
    session = await open_session(web={"search_url": f"{site.url}/search"})
    with pytest.raises(Forbidden):
        await session.call("web_search", query="tides")
    session.served.runtime.config.secrets.set("TAVILY_API_KEY", "tvly-planted")

    site.pages["/search"] = {
        "text": '{"results": [{"title": "Tides", "url": "u", "content": "Moon", "score": 1}]}'
    }
    assert await session.ok("web_search", query="tides") == "Tides\nu\nMoon"
    assert site.seen[0][2:] == ("Bearer tvly-planted", '{"query":"tides","max_results":5}')

    for page, words in (
        ({"status": 401}, "Check TAVILY_API_KEY"),
        ({"text": "<html>"}, "not a list of results"),
    ):
        site.pages["/search"] = page
        assert words in await session.refusal("web_search", query="tides")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the test's certificate")
async def test_a_certificate_is_checked_against_the_name_not_the_address(
    session, site, tmp_path, monkeypatch
):
    pem = tmp_path / "site.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=site -addext subjectAltName=DNS:localhost"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    await web.TCPSite(site.runner, "127.0.0.1", 0, ssl_context=context).start()
    port = site.runner.addresses[1][1]
    site.pages = {"/": {"text": "Safe."}}
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))

    assert await session.ok("fetch_page", url=f"https://localhost:{port}/") == "Safe."
    assert "CERTIFICATE_VERIFY_FAILED" in await session.refusal(
        "fetch_page", url=f"https://127.0.0.1:{port}/"
    )
