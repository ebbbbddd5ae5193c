"""The SDK's own server on loopback, as a hosted service: alone, or behind an OAuth server that checks."""

import asyncio
import base64
import hashlib
import secrets
import socket
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlencode

import httpx2
import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response


@asynccontextmanager
async def hosting(app, port=0):
    """Yield the origin at which an ASGI application is served."""
    web = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", port)) as listener:
        running = asyncio.create_task(web.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            web.should_exit = True
            await running


def shop(**options):
    server = MCPServer("shop", **options)
    server.orders = []

    @server.tool()
    def order(item: str) -> str:
        server.orders.append(item)
        return f"Ordered {item}."

    return server


async def consent(url):
    """Visit a sign-in page as a person who agrees, and return the address that it leads back to."""
    async with httpx2.AsyncClient(trust_env=False) as browser:
        return (await browser.get(url)).headers["location"]


class Protected:
    """Serves `app` to holders of a live token. Codes and refresh tokens work once, and PKCE is required."""

    def __init__(self, app, *, registers=True):
        self.app, self.registers = app, registers
        self.clients, self.codes = {}, {}
        self.access, self.refresh = {}, {}
        self.scope, self.declines = "read", False
        self.grants, self.bearers = [], []

    async def __call__(self, scope, receive, send):
        response = await self._answer(Request(scope, receive)) if scope["type"] == "http" else None
        await (response or self.app)(scope, receive, send)

    async def _answer(self, request):
        origin = str(request.base_url).rstrip("/")
        match request.url.path:
            case "/about":
                return JSONResponse({"resource": f"{origin}/mcp", "authorization_servers": [origin]})
            case "/.well-known/oauth-authorization-server":
                return JSONResponse(
                    {
                        "issuer": origin,
                        "authorization_endpoint": f"{origin}/authorize",
                        "token_endpoint": f"{origin}/token",
                        "revocation_endpoint": f"{origin}/revoke",
                        "response_types_supported": ["code"],
                        "code_challenge_methods_supported": ["S256"],
                        **({"registration_endpoint": f"{origin}/register"} if self.registers else {}),
                    }
                )
            case "/register":
                client = await request.json() | {"client_id": secrets.token_hex(8)}
                self.clients[client["client_id"]] = client["redirect_uris"]
                return JSONResponse(client | {"token_endpoint_auth_method": "none"}, 201)
            case "/authorize":
                return self._authorize(dict(request.query_params), origin)
            case "/token":
                return self._token(dict(parse_qsl((await request.body()).decode())))
            case "/revoke":
                self.refresh.pop(dict(parse_qsl((await request.body()).decode()))["token"], None)
                return Response()
        self.bearers.append(token := request.headers.get("authorization", "").removeprefix("Bearer "))
        challenge = f'Bearer resource_metadata="{origin}/about", scope="{self.scope}"'
        if token not in self.access:
            return Response(status_code=401, headers={"WWW-Authenticate": challenge})
        if self.scope not in self.access[token].split():
            return Response(None, 403, {"WWW-Authenticate": f'{challenge}, error="insufficient_scope"'})
        return None

    def _authorize(self, asked, origin):
        if (
            asked["redirect_uri"] not in self.clients[asked["client_id"]]
            or asked["code_challenge_method"] != "S256"
            or asked["resource"] != f"{origin}/mcp"
        ):
            return Response(status_code=400)
        self.codes[code := secrets.token_hex(8)] = asked
        answer = {"error": "access_denied"} if self.declines else {"code": code}
        return RedirectResponse(f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}")

    def _token(self, form):
        if form["grant_type"] == "refresh_token":
            scope = self.refresh.pop(form["refresh_token"], None)
        else:
            asked = self.codes.pop(form["code"], {})
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            given = proof.decode().rstrip("="), form["redirect_uri"]
            scope = (asked.get("code_challenge"), asked.get("redirect_uri")) == given and asked["scope"]
        if not scope:
            return JSONResponse({"error": "invalid_grant"}, 400)
        self.grants.append(form["grant_type"])
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        self.access[access] = self.refresh[refresh] = scope
        tokens = {"access_token": access, "refresh_token": refresh}
        return JSONResponse(tokens | {"token_type": "Bearer", "expires_in": 3600, "scope": scope})
