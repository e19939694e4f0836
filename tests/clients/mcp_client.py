"""Cites a definition through `xerj mcp`, driven by the official MCP client.

    mcp_client.py BINARY [FOLDER NAME]

Without a folder it checks a definition in this repository. The node is a personal one, in a home
folder of its own, and is stopped afterwards.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters


async def cite(server: StdioServerParameters, name: str) -> list[tuple[str, int]]:
    async with Client(server) as client:
        assert "xerj_search" in {tool.name for tool in (await client.list_tools()).tools}
        assert (await client.call_tool("xerj_search", {"qeury": {}})).is_error
        result = await client.call_tool(
            "xerj_search", {"query": {"match": {"defs": name}}, "_source": ["ax_path", "symbols"]}
        )
    assert not result.is_error, result
    files = [hit["_source"] for hit in json.loads(result.content[0].text)["hits"]["hits"]]
    return [(file["ax_path"], s["line"]) for file in files for s in file["symbols"] if s["name"] == name]


def main(binary: str, folder: str = str(Path(__file__).parents[2] / "indexer"), name: str = "Journal") -> None:
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "XDG_DATA_HOME": home}
        try:
            # A command waits for the first pass, and MCP does not.
            subprocess.run([binary, "find", name, "--folder", folder], env=env, check=True, stdout=subprocess.DEVNULL)
            server = StdioServerParameters(command=binary, args=["mcp", "--folder", folder], env=env)
            citations = asyncio.run(cite(server, name))
        finally:
            subprocess.run([binary, "stop"], env=env, capture_output=True, check=False)
    assert citations, f"{name} was not found"
    for path, line in citations:
        text = (Path(folder) / path).read_text().split("\n")[line - 1]
        assert name in text, f"{path}:{line} is {text!r}"
        print(f"{path}:{line}  {text.strip()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
