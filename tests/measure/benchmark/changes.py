"""The part `changes`: the time to review an edit of 20 files, directly after it was saved."""

import random

from corpus import SEED, Corpus
from history import git
from node import Failure, Node
from report import Report, percentile

EDITS = 10
FILES = 20
MAX_MS = 300
CODE = (".c", ".cc", ".cpp", ".cs", ".go", ".java", ".js", ".kt", ".php", ".py", ".rb", ".rs", ".ts")


def edit(node: Node, corpus: Corpus, path: str, chooser: random.Random) -> bytes | None:
    """Repeats a line inside one of a file's functions, and returns the original content."""
    outline = node.timed("_read", {"path": path, "outline": True})[1]["hits"]
    functions = [hit for hit in outline if hit.get("kind") == "function" and hit["end_line"] > hit["start_line"] + 2]
    if not functions:
        return None
    original = (corpus.folder / path).read_bytes()
    lines = original.split(b"\n")
    position = chooser.choice(functions)["end_line"] - 1
    if lines[position].strip() in (b"}", b"end"):
        position -= 1
    lines.insert(position, lines[position])
    (corpus.folder / path).write_bytes(b"\n".join(lines))
    return original


def time_edit(node: Node, corpus: Corpus, paths: list[str], chooser: random.Random) -> tuple[float, float]:
    """Returns the milliseconds of the first request after an edit, and of the same one again."""
    originals: dict[str, bytes] = {}
    try:
        for path in chooser.sample(paths, len(paths)):
            if len(originals) < FILES and (original := edit(node, corpus, path, chooser)):
                originals[path] = original
        # This waits until the last file is indexed, which is not the tool's own work.
        node.timed("_def", {"name": "main"})
        first, reply = node.timed("_changes", {})
        if reply["files"] != len(originals):
            raise Failure(f"{len(originals)} files were edited, but changes lists {reply['files']}")
        return first, node.timed("_changes", {})[0]
    finally:
        for path, original in originals.items():
            (corpus.folder / path).write_bytes(original)


def measure(node: Node, corpus: Corpus, report: Report) -> None:
    report.begin("changes")
    if git(corpus, "status", "--porcelain"):
        raise Failure("`changes` counts the files that it has edited, so it needs a clean checkout")
    touched = git(corpus, "log", "-500", "--format=", "--name-only", "-z").split("\0")
    paths = [path for path in sorted(set(touched)) if path.endswith(CODE) and (corpus.folder / path).is_file()]
    chooser = random.Random(SEED)
    timings = [time_edit(node, corpus, paths, chooser) for _ in range(EDITS)]
    for name, times in zip([f"{FILES} files", f"{FILES} files again"], zip(*timings, strict=True), strict=True):
        report.add(name, percentile(list(times), 50), "ms", at_most=MAX_MS, n=EDITS, max_ms=max(times))
