"""The part `busy`: a light load during the first index, and the same load at rest."""
import itertools
import random
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from background import repeating
from corpus import SEED, Corpus
from node import PREFIX, Failure, Json, Node, seconds_until
from report import Report, percentile, ratio

SEARCH_PAUSE = 0.1
SEARCHES_AT_REST = 500
SAVE_PAUSE = 3
SAVES_AT_REST = 5
SAVE_LIMIT = 30
SAVED_FILE = "xerj_benchmark_saved.c"


def searches(corpus: Corpus) -> Iterator[Json]:
    """Of words from the disk, since there is no index yet to draw them from."""
    found: set[bytes] = set()
    for path in corpus.sample(100):
        found.update(re.findall(rb"\b[A-Za-z_]{5,30}\b", (corpus.folder / path).read_bytes()[:20_000]))
    words, chance = sorted(word.decode() for word in found) or ["word"], random.Random(SEED)
    return ({"query": {"match": {name: " ".join(chance.choices(words, k=count))}}, "size": 5, "_source": ["ax_path"]}
            for name, count in itertools.cycle([("defs", 1), ("body", 2)]))


@dataclass
class Saver:
    """Saves a file in a watched folder, and times how soon a search finds its new definition."""
    node: Node
    place: str
    folder: Path
    prefix: str
    saves: int = 0
    busy: list[float] = field(default_factory=list)

    def save(self) -> float:
        """One that is never found counts as the limit."""
        self.saves += 1
        name = "xerjsaved" + "".join(chr(ord("a") + int(digit)) for digit in str(self.saves))
        (self.folder / SAVED_FILE).write_text(f"int {name}(void) {{ return 0; }}\n")
        return seconds_until(lambda: self.node.finds({"match": {"defs": name}}, self.prefix), SAVE_LIMIT, 0.025) or SAVE_LIMIT

    def save_while_busy(self) -> None:
        self.busy.append(self.save())

    def save_at_rest(self) -> float:
        time.sleep(1)
        return self.save()


class Load:
    def __init__(self, node: Node, corpus: Corpus, scratch: Path) -> None:
        self.node = node
        self.searches = searches(corpus)
        self.asked: list[tuple[Json, float]] = []
        self.errors: list[str] = []
        small = scratch / "small"
        small.mkdir()
        (small / SAVED_FILE).write_text("int first(void);\n")
        done = subprocess.run(node.autoindex(small, "small", "--watch"), stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise Failure(f"cannot watch a folder: {done.stderr[-300:]}")
        self.savers = [Saver(node, "another folder", small, "small")]
        if corpus.is_scratch:
            self.savers.append(Saver(node, "the same folder", corpus.folder, PREFIX))

    @contextmanager
    def while_indexing(self) -> Iterator[None]:
        with ExitStack() as loads:
            for turn, saver in enumerate(self.savers):
                # Unequal pauses keep the savers from falling into step with each other.
                loads.enter_context(repeating(saver.save_while_busy, SAVE_PAUSE + 0.7 * turn))
            # Entered last, so that it ends with the run and not with a save that is still awaited.
            loads.enter_context(repeating(self._search, SEARCH_PAUSE))
            yield

    def _search(self) -> None:
        body = next(self.searches)
        try:
            ms, reply = self.node.timed("_search", body)
        except Failure as failure:
            self.errors.append(str(failure))
            return
        if reply["_shards"]["total"]:  # Or else the index is not there yet.
            self.asked.append((body, ms))

    def compare_with_rest(self, report: Report) -> None:
        report.begin("busy")
        busy, rest = [ms for _, ms in self.asked], []
        for body, _ in random.Random(SEED).sample(self.asked, min(len(busy), SEARCHES_AT_REST)):
            time.sleep(SEARCH_PAUSE)  # Requests that follow at once would find the processes awake.
            rest.append(self.node.timed("_search", body)[0])
        for when, times in ("while indexing", busy), ("at rest", rest):
            report.add(f"search p99 {when}", percentile(times, 99), "ms", n=len(times), p50_ms=percentile(times, 50), p90_ms=percentile(times, 90))
        report.add("search p99, indexing to rest", ratio(percentile(busy, 99), percentile(rest, 99)), "x", at_most=5)
        report.add("search errors", len(self.errors), at_most=0, note="".join(self.errors[:1]))
        for saver in self.savers:
            for when, times in ("indexing", saver.busy), ("at rest", [saver.save_at_rest() for _ in range(SAVES_AT_REST)]):
                note = "the run ended before a save" if not times else "some were never found" if SAVE_LIMIT in times else "the slowest"
                report.add(f"save in {saver.place}, {when}", max(times, default=None), "s", at_most=1, note=note,
                           n=len(times), p50_s=percentile(times, 50), p90_s=percentile(times, 90))
        if len(self.savers) == 1:
            report.add("save in the same folder", None, at_most=1, note="needs --scratch-copy or --hard-links")
