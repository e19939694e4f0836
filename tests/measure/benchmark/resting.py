"""The part `restart`: what an idle node holds and uses, and how soon a new one answers."""
import time

import sampling
from corpus import Corpus
from node import Json, Node, seconds_until
from report import Report
from usage import Meter

SETTLE_SECONDS = 35  # The writer closes 30 s after its last use.
WATCH_SECONDS = 10
NO_CPU_PERCENT = 0.2  # Two ticks of the clock in that time.


def at_rest(node: Node, when: str, report: Report) -> None:
    time.sleep(SETTLE_SECONDS)
    meter = Meter(node.process.pid)
    time.sleep(WATCH_SECONDS)
    meter.sample()
    used = {f"{stage}_s": cpu for stage, cpu in meter.cpu_by_stage().items() if cpu}
    report.add(f"heap at rest {when}", meter.peak_mb, "MB", at_most=150)
    report.add(f"CPU at rest {when}", round(100 * sum(used.values()) / WATCH_SECONDS, 2), "% of core", at_most=NO_CPU_PERCENT, details=used)


def measure(node: Node, corpus: Corpus, report: Report) -> None:
    names = sampling.draw(node, corpus).names
    query: Json = {"match": {"defs": names[0]}} if names else {"match_all": {}}
    report.begin("restart")
    at_rest(node, "after the run", report)
    node.stop()
    start = time.perf_counter()
    node.start()
    answered = seconds_until(lambda: node.finds(query), 60, 0.005) is not None
    report.add("start to first answer", time.perf_counter() - start if answered else None, "s", at_most=1,
               note="" if answered else "no hit in a minute")
    at_rest(node, "after a restart", report)
