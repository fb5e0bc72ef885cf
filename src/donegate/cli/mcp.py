"""`donegate mcp`: the MCP server, on stdin and stdout."""

import click

from donegate.errors import UserError


@click.command("mcp")
def command() -> int:
    """Offer verify, evaluate, check-report, next, checkpoint and status to an agent, for the current repository."""
    try:
        from donegate.mcp_server import server
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        raise UserError(
            'This needs the extra donegate[mcp]. In a clone of donegate, run: pip install ".[mcp]"'
        ) from None
    server().run("stdio")
    return 0
