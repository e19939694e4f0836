"""Cites a definition through the official Python client of MCP: on each transport, in each era.

    mcp_client.py BINARY

The node is a personal one, in a home folder of its own, and is stopped afterwards.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

FOLDER = Path(__file__).parents[2] / "indexer"
NAME = "Journal"
ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


async def cite(client: Client, revision: str) -> None:
    async with client:
        assert client.protocol_version == revision, client.protocol_version
        assert len((await client.list_tools()).tools) == 18
        assert (await client.call_tool("xerj_search", {"qeury": {}})).is_error
        search = {"index": "ax-*", "query": {"match": {"defs": NAME}}, "_source": ["ax_path", "symbols"]}
        result = await client.call_tool("xerj_search", search)
    assert not result.is_error, result
    files = [hit["_source"] for hit in json.loads(result.content[0].text)["hits"]["hits"]]
    citations = [(file["ax_path"], s["line"]) for file in files for s in file["symbols"] if s["name"] == NAME]
    assert citations, f"{NAME} was not found"
    for path, line in citations:
        text = (FOLDER / path).read_text().split("\n")[line - 1]
        assert NAME in text, f"{path}:{line} is {text!r}"


async def cite_in_every_way(stdio: StdioServerParameters, data: Path) -> None:
    url = json.loads((data / "node.json").read_text())["url"] + "/mcp"
    headers = {"authorization": "Bearer " + (data / "admin.key").read_text().strip()}
    async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
        for mode, revision in ERAS.items():
            await cite(Client(stdio, mode=mode), revision)
            await cite(Client(streamable_http_client(url, http_client=http), mode=mode), revision)


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "XDG_DATA_HOME": home}
        try:
            # A command waits for the first pass, and MCP does not.
            subprocess.run([binary, "map", "--folder", FOLDER], env=env, check=True, stdout=subprocess.DEVNULL)
            stdio = StdioServerParameters(command=binary, args=["mcp", "--folder", str(FOLDER)], env=env)
            asyncio.run(cite_in_every_way(stdio, Path(home, "xerj")))
        finally:
            subprocess.run([binary, "stop"], env=env, capture_output=True, check=False)
    print("mcp works")


if __name__ == "__main__":
    main(*sys.argv[1:])
