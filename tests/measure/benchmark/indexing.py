"""One measured run of `xerj autoindex`, and the part `index`."""
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from background import repeating
from baselines import BUILD_PARSE, Baselines
from corpus import Corpus
from node import PREFIX, Failure, Node
from report import Report, ratio
from usage import THREADS, Meter

SAMPLE_PAUSE = 0.05
FINISHED = (0, 3)  # 3 is a run in which some file could not be read.


@dataclass(frozen=True)
class Run:
    seconds: float
    first_searchable_s: float | None
    writer_s: float | None
    files: int
    meter: Meter


def writer_ms(node: Node) -> float | None:
    """How long the indexer has been in its one serial section: applying batches, and committing."""
    return node.ask("/_pipeline/indexer").get("busy_ms")


def run(node: Node, folder: Path, *flags: str) -> Run:
    meter, writer_before = Meter(node.process.pid), writer_ms(node)
    searchable: float | None = None

    def look() -> None:
        nonlocal searchable
        with suppress(Failure):  # At first there is no index.
            if searchable is None and node.finds({"match_all": {}}):
                searchable = time.perf_counter() - start

    start = time.perf_counter()
    with subprocess.Popen(node.autoindex(folder, PREFIX, *flags), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, errors="replace") as client:
        try:
            with repeating(lambda: meter.sample(client.pid), SAMPLE_PAUSE), repeating(look, SAMPLE_PAUSE):
                errors = client.communicate()[1]
                seconds = time.perf_counter() - start
        finally:
            client.kill()
    if client.returncode not in FINISHED:
        raise Failure(f"autoindex exited {client.returncode}: {errors[-300:]}")
    look()
    meter.sample()
    writer_after = writer_ms(node)
    writer_s = None if writer_after is None else (writer_after - (writer_before or 0)) / 1000
    return Run(seconds, searchable, writer_s, node.ask(f"/_autoindex/{PREFIX}")["files"], meter)


def measure(node: Node, corpus: Corpus, first: Run, others: Baselines, report: Report) -> None:
    report.begin("index")
    report.add("ctags -R", others.ctags_s, "s")
    report.add("ripgrep", others.ripgrep_ms, "ms")
    report.add("parsing alone", others.parse_s, "s", note="" if others.parse_s else f"build it: {BUILD_PARSE}")
    report.add("first index", first.seconds / others.ctags_s, "x ctags", at_most=2.5, s=first.seconds,
               x_parsing=ratio(first.seconds, others.parse_s), mb_per_s=corpus.megabytes / first.seconds)
    report.add("files indexed", 100 * first.files / len(corpus.files), "%", at_least=99, files=first.files)
    report.add("first file searchable", first.first_searchable_s, "s", at_most=3)
    report.add("peak heap", first.meter.peak_mb, "MB", at_most=600)
    data_mb = node.data_megabytes()
    report.add("data folder", ratio(data_mb, corpus.megabytes), "x source", at_most=0.8, mb=data_mb)

    stages, named = first.meter.cpu_by_stage(), first.meter.cpu_by_indexer_thread()
    indexer, jobs = stages.get("indexer", 0), {job: named.get(job, 0) for job in THREADS.values()}
    report.add("CPU", sum(stages.values()), "s", details=dict(sorted(stages.items())))
    report.add("CPU of the indexer", indexer, "s", details=jobs | {"rest": max(0, round(indexer - sum(jobs.values()), 2))})
    report.add("cores in use", sum(stages.values()) / first.seconds)
    report.add("writer's share", ratio(first.writer_s, first.seconds / 100), "%", most_speedup=ratio(first.seconds, first.writer_s),
               note="the indexer gives no busy_ms" if first.writer_s is None else "")

    unchanged = run(node, corpus.folder).seconds
    report.add("unchanged run", 100 * unchanged / first.seconds, "% of first", at_most=1, s=unchanged)
