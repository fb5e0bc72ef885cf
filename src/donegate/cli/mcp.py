"""`donegate mcp`: the MCP server, on stdin and stdout."""

import click

from donegate.errors import require_extra


@click.command("mcp")
def command() -> int:
    """Offer verify, evaluate, check-report, next, checkpoint and status to an agent, for the current repository."""
    require_extra("mcp", "mcp")
    from donegate.mcp_server import server

    server().run("stdio")
    return 0
