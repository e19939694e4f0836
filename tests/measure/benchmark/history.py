"""The part `history`: the commits behind a line, as a share of the time that `git blame` takes."""

import random
import subprocess
from dataclasses import dataclass

from baselines import seconds
from corpus import SEED, Corpus
from node import Failure, Node
from report import Report, percentile, ratio

ASKED = 20
MIN_LINES = 100


@dataclass(frozen=True)
class Timing:
    """The milliseconds that each way of asking about one line took."""

    history: float
    blame_file: float
    blame_line: float


def git(corpus: Corpus, *arguments: str) -> str:
    command = ["git", "-C", str(corpus.folder), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise Failure(f"git {arguments[0]} exited {done.returncode}: {done.stderr[-300:]}")
    return done.stdout


def sample_lines(corpus: Corpus) -> list[tuple[str, int]]:
    """Returns one line of each of some tracked text files: the same ones every time."""
    tracked = set(git(corpus, "ls-files", "-z").split("\0"))
    chooser = random.Random(SEED)
    lines = []
    for path in corpus.sample(50 * ASKED):
        content = (corpus.folder / path).read_bytes()
        line_count = content.count(b"\n")
        if path in tracked and line_count >= MIN_LINES and b"\0" not in content:
            lines.append((path, chooser.randint(1, line_count)))
    return lines[:ASKED]


def time_line(node: Node, corpus: Corpus, path: str, line: int) -> Timing:
    blame = ["git", "-C", str(corpus.folder), "blame"]
    # Git goes first, so that the node is not the one to bring the packs into the page cache.
    blame_file = 1000 * seconds(*blame, "--", path)
    blame_line = 1000 * seconds(*blame, f"-L{line},{line}", "--", path)
    history, reply = node.timed("_history", {"path": f"{path}:{line}"})
    if not reply["hits"] and not reply.get("uncommitted"):
        raise Failure(f"history has no commit for {path}:{line}: {reply.get('notes')}")
    return Timing(history, blame_file, blame_line)


def measure(node: Node, corpus: Corpus, report: Report) -> None:
    report.begin("history")
    report.add("commits", int(git(corpus, "rev-list", "--count", "HEAD")))
    timings = [time_line(node, corpus, path, line) for path, line in sample_lines(corpus)]
    if not timings:
        report.add("a line", None, at_most=1, note=f"no tracked file has {MIN_LINES} lines")
        return

    # The node keeps what it has read of commits and trees, so the first request is the slowest.
    first = timings[0]
    report.add(
        "a line, the first time",
        first.history / first.blame_file,
        "x blame",
        at_most=1,
        ms=first.history,
        blame_ms=first.blame_file,
    )
    times = [timing.history for timing in timings]
    for unit, baseline in [
        ("blame", [timing.blame_file for timing in timings]),
        ("blame -L", [timing.blame_line for timing in timings]),
    ]:
        report.add(
            f"a line, against git {unit}",
            ratio(percentile(times, 50), percentile(baseline, 50)),
            f"x {unit}",
            at_most=1,
            n=len(times),
            p50_ms=percentile(times, 50),
            p90_ms=percentile(times, 90),
            blame_p50_ms=percentile(baseline, 50),
        )
    for name in ["a query, the first time", "a query"]:
        report.add(name, node.timed("_history", {"query": "fix crash on empty input"})[0], "ms")
