"""Asks a node each query, and saves the signals of its candidates."""
import json
import subprocess
import tempfile
import time
import urllib.request
from itertools import groupby
from pathlib import Path
from typing import Any

Json = dict[str, Any]
CANDIDATES = 300


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True, check=True).stdout.strip()


def check_out(repository: Path, commit: str, checkout: Path) -> None:
    """Moves a checkout to a commit. It borrows the objects, and has no reference to any later commit."""
    if not checkout.exists():
        git(checkout.parent, "init", "--quiet", checkout.name)
        objects = git(repository, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (checkout / ".git/objects/info/alternates").write_text(objects)
    # A copy of a repository may lack very large files, which must not stop the others.
    subprocess.run(["git", "-C", checkout, "read-tree", "--reset", "-u", commit], capture_output=True, check=False)
    git(checkout, "update-ref", "--no-deref", "HEAD", commit)


def in_order_of_time(cases: list[Json]) -> list[Json]:
    """Sorts the cases of a project so that each checkout changes few files."""
    def commit_time(case: Json) -> int:
        return int(git(Path(case["folder"]), "log", "-1", "--format=%ct", case["commit"])) if "commit" in case else 0

    return sorted(cases, key=commit_time)


def reduced(case: Json, reply: Json) -> Json:
    """Keeps what a fit needs of a reply."""
    def candidate(hit: Json) -> Json:
        signals = [step["signal"] for step in hit.get("explanation", []) if "signal" in step]
        return {"path": hit["path"], "lines": [hit["start_line"], hit["end_line"]], "is_frame": "frame_line" in hit,
                "signals": [[signal["model"], signal["name"], signal["value"], signal["is_factor"]] for signal in signals]}

    return {"project": case["project"], "relevant": case["relevant"], "hits": [candidate(hit) for hit in reply["hits"]]}


def run(cases_file: Path, dump_file: Path, binary: Path) -> None:
    cases = sorted(map(json.loads, cases_file.read_text().splitlines()), key=lambda case: case["folder"])
    with tempfile.TemporaryDirectory() as scratch, dump_file.open("w") as dump:
        address_file = Path(scratch, "data/node.json")
        command = [binary, "--insecure", "--port", "0", "--data-dir", address_file.parent]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as node:
            try:
                while not address_file.exists() and node.poll() is None:
                    time.sleep(0.05)
                url = json.loads(address_file.read_text())["url"]
                for number, (_, group) in enumerate(groupby(cases, lambda case: case["folder"])):
                    prefix = f"p{number}"
                    for case in in_order_of_time(list(group)):
                        folder = Path(case["folder"])
                        if "commit" in case:
                            check_out(folder, case["commit"], Path(scratch, prefix))
                            folder = Path(scratch, prefix)
                        indexing = [binary, "autoindex", folder, "--prefix", prefix, "--url", url]
                        subprocess.run(indexing, capture_output=True, check=False)
                        body = json.dumps({"query": case["query"], "limit": CANDIDATES, "explain": True}).encode()
                        with urllib.request.urlopen(f"{url}/{prefix}-docs/_find", body) as response:
                            print(json.dumps(reduced(case, json.load(response))), file=dump)
            finally:
                node.terminate()
