"""Runs the commands of the README's first screen with an installed binary, as a new user would.

    first_screen.py BINARY

They run in a copy of this repository's sources, with an empty home folder. The lines that build
and test are what the caller has done, and `cargo run` stands for the binary.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]

# What the output of a command that starts so must hold.
EXPECTED = {
    "xerj find": "format/src/journal.rs:",
    "xerj init": ".mcp.json",
    "xerj doctor": "starts, and lists 18 tools",
    "curl": "format/src/journal.rs",
}


def commands() -> list[str]:
    screen = (ROOT / "README.md").read_text().split("\n## Figures")[0]
    lines = "".join(re.findall(r"```sh\n(.*?)```", screen, re.DOTALL)).splitlines()
    lines = [line.replace("cargo run --release --", "xerj") for line in lines]
    return [line for line in lines if not line.startswith("cargo ")]


def wait_for_port(node: subprocess.Popen[bytes]) -> None:
    while True:
        assert node.poll() is None, "the node ended as it started"
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", 9500)) == 0:
                return
        time.sleep(0.05)


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, project = Path(scratch, "home"), Path(scratch, "xerj")
        home.mkdir()
        shutil.copytree(ROOT / "indexer", project / "indexer")
        env = {"HOME": str(home), "PATH": f"{Path(binary).parent}:{os.defpath}"}
        nodes, unmet = [], set(EXPECTED)
        try:
            for line in commands():
                print("$", line, flush=True)
                if line.startswith("xerj --"):
                    nodes.append(subprocess.Popen(f"exec {line}", shell=True, cwd=project, env=env))
                    wait_for_port(nodes[-1])
                    continue
                output = subprocess.check_output(line, shell=True, cwd=project, env=env, text=True, timeout=300)
                for start in [start for start in EXPECTED if line.startswith(start)]:
                    assert EXPECTED[start] in output, output
                    unmet.discard(start)
        finally:
            subprocess.run([binary, "stop"], env=env, check=False)
            for node in nodes:
                node.terminate()
                node.wait()
    assert not unmet, f"the README has no {unmet}"


if __name__ == "__main__":
    main(*sys.argv[1:])
