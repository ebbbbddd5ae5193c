"""`agentevolver serve` and `agentevolver schema`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from agentevolver.terminal import load_config

app = typer.Typer()


@app.command()
def serve(
    transport: Annotated[
        Literal["websocket", "stdio"], typer.Option(help="stdio speaks the same messages, one a line.")
    ] = "websocket",
    host: Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 9876. 0 takes any free port.")
    ] = None,
    http_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Also serve the HTTP API, on this port.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(help="A web origin to admit besides the server's own. Repeatable.")
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate chain. Turns TLS on.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key, if in another file.")] = None,
    model: Annotated[str | None, typer.Option(help="The default model, as provider:model.")] = None,
    on_demand: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Run the gateway and its dashboard until interrupted."""
    from .hosting import host_gateway

    table = {
        "host": host,
        "port": port,
        "allow_origins": allow_origin,
        "tls_cert": tls_cert,
        "tls_key": tls_key,
    }
    flags = {f"gateway.{key}": value for key, value in table.items()} | {"http.port": http_port}
    config = load_config(model=model, **flags)
    host_gateway(config, stdio=transport == "stdio", started_for=on_demand)


@app.command()
def schema(
    form: Annotated[
        Literal["json", "typescript", "markdown"], typer.Option("--format", help="What to write it as.")
    ] = "json",
) -> None:
    """Print the protocol: every command, event and error."""
    from agentevolver.protocol import render_schema

    sys.stdout.buffer.write(render_schema(form).encode())
    sys.stdout.flush()
