"""Tools as plain functions and on an MCP server, for the frameworks of the main environment."""

import asyncio
import functools
import socket
import threading
from contextlib import suppress

from witness import call, ran

import runreel

BOTH_AND_ONE_FAILING = [
    call("lookup", order="A-1"),
    call("lookup", order="A-2"),
    call("refund", order="A-404"),
]
_side_by_side = threading.Barrier(2, timeout=60)


def lookup(order: str) -> dict:
    """Finds an order. It returns only once a second call is running beside it."""
    _side_by_side.wait()
    return ran("lookup", {"order": order}, {"order": order, "total": 12.5, "items": ["lamp"]})


def refund(order: str) -> str:
    """Refunds an order."""
    error = LookupError("No such order") if order == "A-404" else None
    return ran("refund", {"order": order}, f"Refunded {order}", error)


@runreel.tool
def stock_level(item: str) -> int:
    """Counts an item. Frameworks offer it under the name `stock`."""
    return ran("stock", {"item": item}, 7)


async def cancel_once_started(start):
    """Runs `start(tool)`, and cancels it when that tool, which never returns, has begun."""
    started = asyncio.Event()

    async def wait(minutes: int) -> str:
        """Waits."""
        ran("wait", {"minutes": minutes})
        started.set()
        await asyncio.sleep(600)

    task = asyncio.ensure_future(start(wait))
    await asyncio.wait_for(started.wait(), 60)
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
    return task.cancelled()


@functools.cache
def mcp_url():
    """Served from a thread of this process, so that the spy sees its tools run."""
    import uvicorn
    from mcp.server import MCPServer

    server = MCPServer("orders", log_level="CRITICAL")
    server.tool()(refund)

    @server.tool()
    def items(order: str) -> list[str]:
        return ran("items", {"order": order}, ["lamp", "bulb"])

    listener = socket.create_server(("127.0.0.1", 0))
    # On a daemon thread, a timer of uvloop's that fires as Python ends is a segmentation fault.
    config = uvicorn.Config(server.streamable_http_app(), log_level="critical", loop="asyncio")
    threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
