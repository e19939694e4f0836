"""A node of the benchmark's own, on loopback, and requests to it."""
import http.client
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

PREFIX = "tree"
Json = dict[str, Any]


class Failure(Exception):
    """What keeps something from being measured."""


def seconds_until(holds: Callable[[], object], limit: float, pause: float = 0.01) -> float | None:
    """None if it does not hold within the limit. A request that fails is tried again."""
    start = time.perf_counter()
    while time.perf_counter() - start < limit:
        with suppress(Failure):
            if holds():
                return time.perf_counter() - start
        time.sleep(pause)
    return None


class Node:
    def __init__(self, binary: Path, scratch: Path, cores: Sequence[int] = ()) -> None:
        """With `cores`, the node and its commands are kept to those, with a worker for each."""
        self.home = Path(tempfile.mkdtemp(prefix="node-", dir=scratch))
        self.data_dir = self.home / "data"
        self.command = [*(["taskset", "-c", ",".join(map(str, cores))] if cores else []), str(binary)]
        self.flags = ["--workers", str(len(cores))] if cores else []
        self.port = 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.home)

    def start(self) -> None:
        log = self.home / "log"
        command = [*self.command, "--data-dir", str(self.data_dir), "--port", "0", "--insecure", *self.flags]
        with log.open("ab") as out:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=out, start_new_session=True)
        try:
            waited = seconds_until(lambda: self.process.poll() is not None or self._answers(), 60, 0.005)
            if waited is None or self.process.poll() is not None:
                raise Failure(f"the node did not start: {log.read_text(errors='replace')[-300:] or 'its log is empty'}")
        except BaseException:
            self.stop()
            raise

    def _answers(self) -> bool:
        try:
            address = json.loads((self.data_dir / "node.json").read_text())
        except (OSError, ValueError):
            return False
        self.port = int(address["url"].rpartition(":")[2])
        return address["pid"] == self.process.pid and bool(self.ask("/_cluster/health"))

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def autoindex(self, folder: Path, prefix: str, *flags: str) -> list[str]:
        return [*self.command, "autoindex", str(folder), "--url", f"http://127.0.0.1:{self.port}", "--prefix", prefix, "--quiet", *flags]

    def ask(self, path: str, body: Json | str | None = None) -> Json:
        """A POST if there is a body. Each request has a connection of its own, as a command's has."""
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
                if body is None:
                    connection.request("GET", path)
                else:
                    sent = body if isinstance(body, str) else json.dumps(body)
                    connection.request("POST", path, sent.encode(), {"content-type": "application/json"})
                reply = connection.getresponse()
                text = reply.read()
        except (OSError, http.client.HTTPException) as error:
            raise Failure(f"{path}: {error!r}") from error
        if reply.status != 200:
            raise Failure(f"{path}: {reply.status} {text[:200].decode(errors='replace')}")
        answer: Json = json.loads(text)
        return answer

    def timed(self, route: str, body: Json) -> tuple[float, Json]:
        """Asks the measured folder's indices, and gives the milliseconds with the reply."""
        start = time.perf_counter()
        reply = self.ask(f"/{PREFIX}-*/{route}", body)
        return 1000 * (time.perf_counter() - start), reply

    def finds(self, query: Json, prefix: str = PREFIX) -> bool:
        """By `_search`, which neither waits for changes nor looks at the disk."""
        return bool(self.ask(f"/{prefix}-docs/_search", {"query": query, "size": 1, "_source": ["ax_path"]})["hits"]["hits"])

    def data_megabytes(self) -> float:
        total = 0
        for path in self.data_dir.rglob("*"):
            with suppress(FileNotFoundError):  # A merge may just have ended.
                total += path.stat().st_size if path.is_file() else 0
        return total / 1e6
