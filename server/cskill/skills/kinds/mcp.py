"""An MCP skill: a model plans with the tools of an MCP server."""

from cskill.skills.kind import Kind

KIND = Kind("mskill", "mskill.md", "mcp", rank=5)
