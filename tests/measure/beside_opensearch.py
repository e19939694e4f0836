"""Loads the same generated documents into xerj and into OpenSearch, and times writes and searches.

    python3 tests/measure/beside_opensearch.py --xerj target/release/xerj --count 200000

Both servers sync each request before they answer it, and refresh each second. One is measured at a
time, over connections that are kept open. No search is sent twice, and OpenSearch's request cache
is off. Each server is first warmed with a load and with searches of the same kinds.
"""

import contextlib
import http.client
import itertools
import json
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "oracle"))
import oracle  # noqa: E402

INDEX = "beside_opensearch"
DEFINITION = {
    "settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": "1s"},
    "mappings": {
        "properties": {
            "title": {"type": "text"},
            "body": {"type": "text"},
            "category": {"type": "keyword"},
            "author": {"type": "keyword"},
            "views": {"type": "long"},
            "price": {"type": "double"},
            "created": {"type": "date"},
        }
    },
}
YEAR_START, YEAR_SECONDS = 1_704_067_200, 366 * 86_400
SINGLE_WRITES = 1000


class Zipf:
    """Made-up words, of which the n-th is drawn in proportion to 1/n."""

    def __init__(self, dice, size):
        syllables = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
        words = {}
        while len(words) < size:
            words["".join(dice.choices(syllables, k=dice.randint(2, 4)))] = None
        self.words = list(words)
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, size + 1)))

    def draw(self, dice, count=1):
        return " ".join(dice.choices(self.words, cum_weights=self.weights, k=count))


class Data:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.words, self.categories, self.authors = (Zipf(self.dice, size) for size in (50_000, 50, 5000))

    def date(self):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(YEAR_START + self.dice.randrange(YEAR_SECONDS)))

    def document(self):
        dice = self.dice
        return {
            "title": self.words.draw(dice, dice.randint(3, 8)),
            "body": self.words.draw(dice, dice.randint(20, 120)),
            "category": self.categories.draw(dice),
            "author": self.authors.draw(dice),
            "views": dice.randrange(100_000),
            "price": round(dice.uniform(1, 500), 2),
            "created": self.date(),
        }

    def bulk(self, ids):
        return oracle.as_text([line for key in ids for line in ({"index": {"_id": str(key)}}, self.document())]).encode()

    def match(self):
        return {"query": {"match": {"body": self.words.draw(self.dice, self.dice.randint(2, 4))}}}

    def filter(self):
        low = self.dice.randrange(80_000)
        views = {"range": {"views": {"gte": low, "lt": low + self.dice.randint(1000, 20_000)}}}
        return {"query": {"bool": {"filter": [{"term": {"category": self.categories.draw(self.dice)}}, views]}}}

    def terms(self):
        aggregation = {"terms": {"field": self.dice.choice(["category", "author"])}}
        return {"size": 0, "query": {"range": {"created": {"gte": self.date()}}}, "aggs": {"top": aggregation}}


def distinct(make, count):
    bodies = {}
    while len(bodies) < count:
        bodies[json.dumps(make()).encode()] = None
    return list(bodies)


def send_all(server, path, bodies):
    """Returns the seconds that each took, and the replies."""
    headers = {"Content-Type": "application/x-ndjson" if "_bulk" in path else "application/json"}
    seconds, replies = [], []
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=600)) as connection:
        for body in bodies:
            began = time.perf_counter()
            connection.request("POST", path, body, headers)
            response = connection.getresponse()
            replies.append(response.read())
            seconds.append(time.perf_counter() - began)
            if response.status >= 300 or b'"errors":true' in replies[-1][:100]:
                raise RuntimeError(f"port {server.port}: {path}: {response.status} {replies[-1][:1000]}")
    return seconds, replies


def load(server, bulks, clients):
    """Returns the seconds until every document is searchable."""
    server.call("DELETE", f"/{INDEX}")
    server.ok("PUT", f"/{INDEX}", DEFINITION)
    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda client: send_all(server, f"/{INDEX}/_bulk", bulks[client::clients]), range(clients)))
    server.ok("POST", f"/{INDEX}/_refresh")
    return time.perf_counter() - began


def percentiles(name, seconds):
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return {f"{name} p50, ms": cuts[49] * 1000, f"{name} p99, ms": cuts[98] * 1000}


def measure(server, options, bulks, searches, singles):
    """Returns the figures, and the total of each search's hits."""
    load(server, bulks[: len(bulks) // 2], options.clients)
    figures = {"bulk, documents/s": options.count / load(server, bulks, options.clients)}
    assert server.ok("GET", f"/{INDEX}/_count")["count"] == options.count
    time.sleep(options.settle)
    path, totals = f"/{INDEX}/_search?request_cache=false", []
    for bodies in searches.values():
        send_all(server, path, bodies[options.searches :])
    for name, bodies in searches.items():
        seconds, replies = send_all(server, path, bodies[: options.searches])
        figures |= percentiles(name, seconds)
        totals += [json.loads(reply)["hits"]["total"]["value"] for reply in replies]
    seconds, _ = send_all(server, f"/{INDEX}/_doc", singles)
    figures |= percentiles("one write", seconds[len(seconds) // 2 :])
    server.ok("DELETE", f"/{INDEX}")
    return figures, totals


def main():
    parser = oracle.argument_parser(__doc__)
    parser.add_argument("--batch", type=int, default=1000, help="documents in a bulk")
    parser.add_argument("--clients", type=int, default=2, help="bulks under way at one time")
    parser.add_argument("--searches", type=int, default=1000, help="timed searches of each kind; twice as many warm up")
    parser.add_argument("--settle", type=float, default=10, help="seconds left to merges after the load")
    parser.set_defaults(count=200_000)
    options = parser.parse_args()

    data = Data(options.seed)
    bulks = [data.bulk(range(start, min(start + options.batch, options.count))) for start in range(0, options.count, options.batch)]
    kinds = {"match": data.match, "filter": data.filter, "terms aggregation": data.terms}
    searches = {name: distinct(make, 3 * options.searches) for name, make in kinds.items()}
    singles = distinct(data.document, min(SINGLE_WRITES, 2 * options.searches))

    with oracle.xerj(options.xerj) as server:
        ours, our_totals = measure(server, options, bulks, searches, singles)
    with oracle.opensearch(options.opensearch) as server:
        theirs, their_totals = measure(server, options, bulks, searches, singles)

    print(f"{options.count} documents, {sum(map(len, bulks)) / 1e6:.0f} MB, in bulks of {options.batch} from {options.clients} clients")
    print(f"{'':28}{'xerj':>12}{'OpenSearch':>12}{'times as fast':>15}")
    for name, figure in ours.items():
        ratio = figure / theirs[name] if name.endswith("/s") else theirs[name] / figure
        print(f"{name:28}{figure:12.2f}{theirs[name]:12.2f}{ratio:15.2f}")
    if different := sum(our != their for our, their in zip(our_totals, their_totals)):
        sys.exit(f"{different} searches had different totals, so the servers did not do the same work")


if __name__ == "__main__":
    main()
