"""What other tools take on the same folder."""
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from corpus import Corpus
from node import Failure

BUILD_PARSE = "cargo build --release --workspace --example parse"


@dataclass(frozen=True)
class Baselines:
    ctags_s: float
    ripgrep_ms: float
    parse_s: float | None


def seconds(*command: str | Path, stdin: bytes = b"", exits: tuple[int, ...] = (0,)) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, input=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode not in exits:
        raise Failure(f"{command[0]} exited {done.returncode}: {done.stderr[-300:].decode(errors='replace')}")
    return time.perf_counter() - start


def ripgrep_ms(corpus: Corpus, literals: list[str]) -> float:
    # It exits 1 for no match, and 2 if some file is unreadable.
    return 1000 * median(seconds("rg", "--no-config", "-nF", "-e", literal, corpus.folder, exits=(0, 1, 2)) for literal in literals)


def measure(corpus: Corpus, binary: Path, scratch: Path) -> Baselines:
    tags, parse = scratch / "tags", binary.parent / "examples/parse"
    ctags_s = seconds("ctags", "-R", "--sort=no", "-f", tags, corpus.folder)
    tags.unlink()
    paths = os.fsencode("\n".join(str(corpus.folder / path) for path in corpus.files if path.isprintable()))
    parse_s = seconds(parse, stdin=paths) if parse.exists() else None
    return Baselines(ctags_s, ripgrep_ms(corpus, [f"rare_literal_{number}" for number in range(5)]), parse_s)
