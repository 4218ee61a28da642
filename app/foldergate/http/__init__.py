"""The ASGI layers in front of the MCP transport."""
