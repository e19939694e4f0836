"""The part `load`: searches and writes at once, then a crash, and what is left of the writes."""
import json
import os
import random
import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import indexing
import usage
from background import repeating
from corpus import SEED
from node import PREFIX, Failure, Json, Node
from report import Report
from scaling import WORDS

SEARCHERS, WRITERS = 24, 4
# Each writer replaces its own documents over and over, so the data does not grow with the time.
DOCUMENTS_A_WRITER, BULK_SIZE = 5000, 100


class Clients:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.outcomes: list[str] = []
        self.acknowledged: dict[str, int] = {}

    def step(self, act: Callable[[random.Random, int], str], client: int) -> Callable[[], None]:
        chance = random.Random(SEED + client)

        def once() -> None:
            try:
                self.outcomes.append(act(chance, client))
            except Failure as failure:
                self.outcomes.append("429" if ": 429 " in str(failure) else str(failure))
        return once

    def search(self, chance: random.Random, _: int) -> str:
        word, other = chance.sample(WORDS, 2)
        by_tag: Json = {"tags": {"terms": {"field": "tag.keyword"}}}
        self.node.ask(*chance.choice([
            (f"/{PREFIX}-docs/_find", {"query": f"{word} {other}"}),
            (f"/{PREFIX}-docs/_grep", {"pattern": f"{word}_{other}"}),
            (f"/{PREFIX}-docs/_search", {"query": {"match": {"body": word}}, "_source": ["ax_path"]}),
            ("/load/_search", {"query": {"match": {"text": word}}, "aggs": by_tag}),
        ]))
        return "search"

    def write(self, chance: random.Random, client: int) -> str:
        ids = [f"{client}-{number}" for number in chance.sample(range(DOCUMENTS_A_WRITER), BULK_SIZE)]
        stamp = time.monotonic_ns()
        lines: list[Json] = []
        for name in ids:
            text = " ".join(chance.choices(WORDS, k=30))
            lines += [{"index": {"_id": name}}, {"stamp": stamp, "tag": chance.choice(WORDS), "text": text}]
        reply = self.node.ask("/load/_bulk", "".join(json.dumps(line) + "\n" for line in lines))
        if reply["errors"]:
            raise Failure(f"a bulk had errors: {str(reply)[:200]}")
        self.acknowledged.update(dict.fromkeys(ids, stamp))
        return "bulk"

    def lost(self) -> int:
        documents = self.node.ask("/load/_mget?_source=stamp", {"ids": list(self.acknowledged)})["docs"]
        return sum(found.get("_source", {}).get("stamp", 0) < self.acknowledged[found["_id"]] for found in documents)


def measure(binary: Path, folder: Path, seconds: int, scratch: Path, report: Report) -> None:
    report.begin("load")
    with Node(binary, scratch) as node:
        indexing.run(node, folder)
        clients, heaps = Clients(node), []
        clients.write(random.Random(SEED), 0)
        with ExitStack() as running:
            for client in range(WRITERS + SEARCHERS):
                running.enter_context(repeating(clients.step(clients.write if client < WRITERS else clients.search, client), 0))
            for _ in range(seconds):
                time.sleep(1)
                heaps.append(usage.heap_mb(usage.family(node.process.pid)))
        for pid in usage.family(node.process.pid):
            os.kill(pid, signal.SIGKILL)
        node.process.wait()
        node.start()
        outcomes = Counter(clients.outcomes)
        counts = {name: outcomes.pop(name, 0) for name in ("search", "bulk", "429")}
        report.add("errors other than 429", outcomes.total(), at_most=0, details=counts, note=next(iter(outcomes), ""))
        report.add("writes lost in a crash", clients.lost(), at_most=0, documents=len(clients.acknowledged))
    # The first fifth fills the index and the caches.
    fifth = seconds // 5
    early, late = median(heaps[fifth:2 * fifth]), median(heaps[-fifth:])
    report.add("heap, last fifth to second", late / early, "x", at_most=1.1, early_mb=early, late_mb=late, peak_mb=max(heaps))
