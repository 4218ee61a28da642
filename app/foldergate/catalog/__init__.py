"""What an MCP client sees: tools, resources and prompts."""
