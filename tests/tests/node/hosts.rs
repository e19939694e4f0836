//! Tests what agent hosts need from the MCP server.
