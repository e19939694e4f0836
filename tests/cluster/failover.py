"""Two nodes index the halves of a folder into three OpenSearch processes with a replica.

One of those processes and one node are killed on the way, and the node is started again. A third
node must then give what an embedded index does.
"""

import argparse
import contextlib
import json
import os
import random
import re
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

OPENSEARCH = Path(__file__).resolve().parents[1] / "oracle/opensearch"
PATIENCE_S = 600
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
Process = subprocess.Popen[bytes]


def call(port: int, path: str, body: Any = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    headers = {"content-type": "application/json"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", data, headers)
    with OPENER.open(request, timeout=PATIENCE_S) as reply:
        return json.load(reply)


def wait_for(what: str, condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if condition():
                return
        time.sleep(0.1)
    sys.exit(f"gave up waiting for {what}")


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in held]


@contextlib.contextmanager
def running(command: list[Any], log: Path) -> Iterator[Process]:
    """In a process group of its own, so that a kill takes what it has started."""
    variables = {**os.environ, "TMPDIR": str(log.parent), "OPENSEARCH_JAVA_OPTS": "-Xms1g -Xmx1g"}
    with log.open("ab") as output:
        words = [str(word) for word in command]
        process = subprocess.Popen(words, stdout=output, stderr=output, env=variables, start_new_session=True)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def sources(port: int) -> dict[str, Any]:
    found: dict[str, Any] = {}
    page = call(port, "/tree-docs/_search?scroll=5m", {"size": 200})
    while hits := page["hits"]["hits"]:
        assert not any(hit["_id"] in found for hit in hits), "a file is there twice"
        found.update((hit["_id"], hit["_source"]) for hit in hits)
        page = call(port, "/_search/scroll", {"scroll_id": page["_scroll_id"], "scroll": "5m"})
    return found


def compare(shared: int, embedded: int, samples: int) -> int:
    """Returns how many answers differ."""
    files = sources(embedded)
    differing = int(sources(shared) != files)
    symbols = [symbol for source in files.values() for symbol in source.get("symbols", [])]
    print(f"{len(files)} files with {len(symbols)} definitions: {'differ' if differing else 'the same'}")

    functions = sorted({it["name"] for it in symbols if it["kind"] == "function" and it["name"].isidentifier()})
    names = random.Random(1).sample(functions, min(samples, len(functions)))
    patterns = [re.escape(name) if at % 2 else rf"\b{name[:-2]}\w*\(" for at, name in enumerate(names) if len(name) > 5]
    for tool, requests in [
        ("def", [{"name": name} for name in names]),
        ("grep", [{"pattern": pattern} for pattern in patterns]),
        ("references", [{"name": name, "relation": "callers"} for name in names]),
        ("find", [{"query": name.replace("_", " "), "limit": 1} for name in names]),
    ]:
        wrong = hits = 0
        seconds: dict[int, list[float]] = {shared: [], embedded: []}
        for request in requests:
            answers = []
            for port in seconds:
                started = time.monotonic()
                reply = call(port, f"/tree-docs/_{tool}", {"limit": 10_000, **request})
                seconds[port].append(time.monotonic() - started)
                answers.append([{**hit, "score": None} for hit in reply["hits"]])
            wrong, hits = wrong + (answers[0] != answers[1]), hits + len(answers[1])
        times = " and ".join(f"{statistics.median(each) * 1000:.1f}" for each in seconds.values())
        print(f"{tool}: {len(requests) - wrong} of {len(requests)} answers the same, {hits} hits; median {times} ms")
        # Lengths are rounded in the embedded index, so near ties of `find` may fall the other way.
        differing += max(0, wrong - len(requests) // 5) if tool == "find" else wrong
    return differing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xerj", type=Path, required=True)
    parser.add_argument("--samples", type=int, default=200, help="names to ask each tool about")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))

    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        scratch, ports = Path(name), free_ports(10)
        # OpenSearch runs as another user.
        scratch.chmod(0o755)
        hosts, transports, (first, second, third, embedded) = ports[:3], ports[3:6], ports[6:]
        peers = ",".join(map(str, transports))
        servers = []
        for host, transport in zip(hosts, transports):
            log = scratch / f"{host}.log"
            servers.append(stack.enter_context(running([OPENSEARCH, host, transport, peers], log)))
            # The first may have to install it.
            wait_for("OpenSearch to start", lambda: "publish_address" in log.read_text())
        wait_for("the cluster", lambda: call(hosts[0], "/_cluster/health")["number_of_nodes"] == 3)
        urls = json.dumps([f"http://127.0.0.1:{host}" for host in hosts])
        (scratch / "backend.toml").write_text(f"[backend]\nurls = {urls}\nshards = 2\nreplicas = 1\n")

        def start_node(port: int) -> Process:
            flags = [] if port == embedded else ["-c", scratch / "backend.toml"]
            command = [args.xerj, "--insecure", "--port", port, "--data-dir", scratch / str(port), *flags]
            node = stack.enter_context(running(command, scratch / f"{port}.log"))
            wait_for("a node", lambda: call(port, "/_cluster/health")["status"] != "red")
            return node

        def index(port: int, *flags: str) -> Process:
            command = [args.xerj, "autoindex", args.folder.resolve(), "--prefix", "tree", "--url", f"127.0.0.1:{port}"]
            return stack.enter_context(running([*command, *flags], scratch / f"run-{port}.log"))

        def has_done(share: float) -> bool:
            status = call(first, "/_autoindex/tree")
            assert status["state"] == "running", "the run ended before the kill; give a larger folder"
            progress = status["progress"]
            return bool(progress["bytes_total"] and progress["bytes_done"] > share * progress["bytes_total"])

        node = start_node(first)
        start_node(second)
        started = time.monotonic()
        runs = {first: index(first, "--shard", "1/2"), second: index(second, "--shard", "2/2")}
        wait_for("a fifth of the run", lambda: has_done(0.2))
        shards = call(hosts[0], "/_cat/shards/tree-docs?format=json")
        holder = next(shard["node"] for shard in shards if shard["prirep"] == "p")
        victim = servers[transports.index(int(holder.removeprefix("node-")))]
        os.killpg(victim.pid, signal.SIGKILL)
        print("killed the OpenSearch that held a primary shard")
        wait_for("half of the run", lambda: has_done(0.5))
        node.kill()
        node.wait()
        wait_for("its stages to let go of the port", lambda: socket.create_server(("127.0.0.1", first)).close() is None)
        start_node(first)
        print("killed a node, and started it again")
        for port, run in runs.items():
            code, said = run.wait(PATIENCE_S), (scratch / f"run-{port}.log").read_text()
            print(said.splitlines()[-1])
            if code != 0:
                sys.exit(said + (scratch / f"{port}.log").read_text())
        print(f"both shards took {time.monotonic() - started:.1f} s")

        start_node(third)
        print(
            f"the primaries hold {call(third, '/tree-docs/_stats')['_all']['primaries']['store']['size_in_bytes']} bytes"
        )
        start_node(embedded)
        started = time.monotonic()
        assert index(embedded).wait(PATIENCE_S) == 0
        print(f"an embedded index took {time.monotonic() - started:.1f} s")
        return 1 if compare(third, embedded, args.samples) else 0


if __name__ == "__main__":
    sys.exit(main())
