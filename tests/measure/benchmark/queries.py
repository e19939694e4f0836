"""The part `queries`: latency at rest as a share of a ripgrep search, and many clients at once."""
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import sampling
from baselines import ripgrep_ms
from corpus import Corpus
from node import Failure, Json, Node
from report import Report, percentile, ratio

ASKED = 200
REPEATS = 20
RARE_LINES = 50
REPORT_BYTES = 4096
CLIENTS = 32
CROWD_SECONDS = 10
Request = tuple[str, Json]


def definition_search(name: str) -> Json:
    return {"query": {"match": {"defs": name}}, "size": 5, "_source": ["ax_path", "symbols"]}


def has_hits(reply: Json) -> bool:
    hits = reply["hits"]
    return bool(hits["hits"] if isinstance(hits, dict) else hits)


def common_function(node: Node, candidates: list[str]) -> str | None:
    return next((name for name in candidates if has_hits(node.timed("_def", {"name": name, "kind": "function"})[1])), None)


def measure(node: Node, corpus: Corpus, common: str | None, report: Report) -> None:
    sample = sampling.draw(node, corpus)
    for_def, for_search, for_grep = (sample.names[start::3][:ASKED] for start in range(3))
    ripgrep = ripgrep_ms(corpus, for_grep[:5] or ["rare_literal"])
    report.begin("queries")
    report.add("ripgrep", ripgrep, "ms")

    def add(name: str, times: list[float], bar: float, note: str = "") -> None:
        report.add(name, ratio(percentile(times, 50), ripgrep), "x ripgrep", at_most=bar, note=note, n=len(times),
                   details={f"p{rank}_ms": percentile(times, rank) for rank in (50, 90, 99)})

    kinds: list[tuple[str, str, list[Json], float]] = [
        ("definition by _def", "_def", [{"name": name} for name in for_def], 1 / 200),
        ("definition by _search", "_search", [definition_search(name) for name in for_search], 1 / 200),
        ("grep for a rare literal", "_grep", [{"pattern": name, "literal": True} for name in for_grep], 1 / 33),
        ("find", "_find", [{"query": question} for question in sample.questions[:ASKED]], 1 / 20),
    ]
    empty = 0
    for name, route, bodies, bar in kinds:
        answers = [node.timed(route, body) for body in bodies]
        empty += sum(not has_hits(reply) for _, reply in answers)
        # Only the answer tells whether a literal is rare.
        add(name, [ms for ms, reply in answers if route != "_grep" or reply["total"] <= RARE_LINES], bar)
    reports = ["\n".join(sample.questions[start:start + 1] + sample.names[start::REPEATS][:20] + sample.questions[start + 1:][:150]) for start in range(REPEATS)]
    times = [node.timed("_find", {"query": text[:REPORT_BYTES]})[0] for text in reports if text]
    report.add("find for a 4 KB report", percentile(times, 50), "ms", at_most=200, n=len(times), p90_ms=percentile(times, 90))
    report.add("answers without a hit", empty, at_most=0)

    # These two have one subject, so each request differs in its size alone. A cache may serve all
    # but the first, which is therefore held to the bar by itself.
    def add_repeated(name: str, route: str, bodies: list[Json], subject: str = "") -> None:
        answers = [node.timed(route, body) for body in bodies]
        first, reply = answers[0]
        add(name, [ms for ms, _ in answers], 1 / 5, f"{subject}: {reply['total']} calls" if subject else "")
        report.add(f"{name}, the first time", first / ripgrep, "x ripgrep", at_most=1 / 5, ms=first)

    if common := common or common_function(node, sample.most_called):
        callers = [{"name": common, "relation": "callers", "limit": 50 + step} for step in range(REPEATS)]
        add_repeated("callers", "_references", callers, common)
    else:
        report.add("callers", None, at_most=1 / 5, note="no function is called in the sample; give --common")
    add_repeated("map", "_map", [{"max_tokens": 600 + step} for step in range(REPEATS)])

    crowd(node, [(route, body) for _, route, bodies, _ in kinds for body in bodies] or [("_map", {})], report)


def crowd(node: Node, requests: list[Request], report: Report) -> None:
    times: list[float] = []
    errors: list[str] = []
    start = time.perf_counter()

    def client(number: int) -> None:
        for route, body in itertools.islice(itertools.cycle(requests), number * len(requests) // CLIENTS, None):
            if time.perf_counter() - start > CROWD_SECONDS:
                return
            try:
                times.append(node.timed(route, body)[0])
            except Failure as failure:
                errors.append(str(failure))

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    report.add(f"errors of {CLIENTS} clients", len(errors), at_most=0, note="".join(errors[:1]), n=len(times) + len(errors),
               per_s=len(times) / (time.perf_counter() - start), p50_ms=percentile(times, 50), p99_ms=percentile(times, 99))
