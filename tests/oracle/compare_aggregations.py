"""Compares generated, nested aggregations over three indices with several segments and deletes.

The generator keeps clear of the known differences that docs/ lists, each marked where it does.
"""

import datetime
import itertools
import re

from oracle import main

TYPES = {
    "tag": "keyword", "tags": "keyword", "code": "keyword", "count": "long", "counts": "integer",
    "ratio": "float", "price": "double", "prices": "double", "open": "boolean", "address": "ip",
    "day": "date", "days": "date", "night": "date", "huge": "unsigned_long", "half": "half_float",
    "rare": "double", "position": "long", "text": "text",
}  # fmt: skip
PROPERTIES = {name: {"type": kind} for name, kind in TYPES.items()}
PROPERTIES["scaled"] = {"type": "scaled_float", "scaling_factor": 100}
# `partial` and `partial_tag` are unmapped in one index, and `mixed` has another type in each.
PARTIAL = {"partial": {"type": "long"}, "partial_tag": {"type": "keyword"}}
INDICES = {
    "aggs-1": {**PROPERTIES, **PARTIAL, "mixed": {"type": "integer"}},
    "aggs-2": {**PROPERTIES, **PARTIAL, "mixed": {"type": "double"}},
    "aggs-3": {**PROPERTIES, "mixed": {"type": "short"}},
}
WORDS = ["ant", "bee", "cat", "dog", "eel", "Fox", "émeu", "gnu", "", "hen house", "10", "9"]
KEYWORDS = ["tag", "tags", "code", "partial_tag"]
NUMBERS = ["count", "counts", "ratio", "price", "prices", "half", "scaled", "partial", "mixed"]
DATES = ["day", "days"]
ZONES = ["UTC", "+05:30", "-08:00", "America/New_York", "Europe/London", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Sao_Paulo"]
# The clocks of one of the zones change at each of these instants.
CHANGES = ["2018-03-11T07:00Z", "2018-11-04T06:00Z", "2018-11-04T03:00Z", "2018-02-18T02:00Z", "2018-03-31T15:00Z", "2018-10-06T15:30Z"]
NUMBER_FORMATS = ["0.00", "#,##0.#", "000", "#.##", "0.0%"]
DATE_FORMATS = ["yyyy-MM-dd", "yyyy/MM/dd HH:mm", "strict_date_time", "epoch_millis"]


def millis(text):
    return int(datetime.datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp() * 1000)


def document(dice, properties, position, change):
    def several(draw):
        return [draw() for _ in range(dice.randint(0, 3))]

    def day():
        return millis("2017-10-01T00:00Z") + dice.randrange(500 * 24) * 3_600_000 + dice.choice([0, 1, 1_799_999])

    source = {
        "tag": dice.choice(WORDS),
        "tags": several(lambda: dice.choice(WORDS)),
        "code": f"c{dice.randrange(150)}",
        "count": dice.randint(-20, 40),
        "counts": several(lambda: dice.randint(0, 12)),
        "ratio": round(dice.uniform(-3, 3), 1),
        "price": round(dice.uniform(0, 50), 2),
        "prices": several(lambda: dice.randint(-40, 40) / 4),
        "open": dice.random() < 0.4,
        "address": dice.choice(["10.0.0.1", "10.0.0.12", "9.1.1.1", "::1", "2001:db8::ff"]),
        "day": day(),
        "days": several(day),
        "night": change + dice.randint(-120, 120) * 15 * 60_000,
        "huge": dice.choice([0, 7, 2**63, 2**64 - 1]),
        "half": dice.randint(0, 30) / 10,
        "scaled": round(dice.uniform(0, 9), 2),
        "partial": dice.randint(0, 9),
        "partial_tag": dice.choice(WORDS),
        "mixed": dice.randint(0, 16) / 2 if properties["mixed"]["type"] == "double" else dice.randint(0, 8),
        "text": " ".join(dice.choices(WORDS[:5], k=3)),
    }
    source = {name: value for name, value in source.items() if name in properties and dice.random() < 0.85}
    rare = {"rare": round(dice.uniform(0, 100), 1)} if position % 9 == 0 else {}
    return {**source, **rare, "position": position}


def prepare(pair, dice):
    positions, change = itertools.count(), millis(dice.choice(CHANGES))
    for index, properties in INDICES.items():
        documents = [document(dice, properties, next(positions), change) for _ in range(dice.randint(30, 90))]
        pair.load(index, {"properties": properties}, documents, batches=dice.randint(1, 4))
        # With a min_doc_count of 0 OpenSearch shows the values of deleted documents, so only copies are deleted.
        copies = [({"index": {"_id": f"copy{n}"}}, source) for n, source in enumerate(dice.sample(documents, 19))]
        pair.both("POST", f"/{index}/_bulk?refresh=true", [line for copy in copies for line in copy] + [{"index": {"_id": "0"}}, documents[0]])
        pair.both("POST", f"/{index}/_bulk?refresh=true", [{"delete": {"_id": f"copy{n}"}} for n in range(19)])


def some(dice, chance=0.25, **choices):
    """Each parameter by chance, with one of its choices."""
    return {name: dice.choice(values) for name, values in choices.items() if dice.random() < chance}


def query(dice):
    return dice.choice([
        {"match_all": {}},
        {"term": {"open": dice.random() < 0.5}},
        {"term": {"tags": dice.choice(WORDS)}},
        {"range": {"count": {"gte": dice.randint(-20, 45)}}},
        {"match": {"text": dice.choice(WORDS[:5])}},
        {"bool": {"must_not": {"exists": {"field": "partial"}}}},
    ])  # fmt: skip


def numeric_source(dice, fields):
    field = dice.choice(fields)
    if field in DATES:
        return {"field": field, **dice.choice([{}, {}, {"missing": "2018-06-01"}, {"format": dice.choice(DATE_FORMATS)}])}
    if field in ("open", "huge", "unmapped", "partial"):
        return {"field": field}
    return {"field": field, **some(dice, missing=[0, "7", 2.5], format=NUMBER_FORMATS)}


def metric(dice):
    """An aggregation, and the suffixes by which an order can name its values."""
    kind = dice.choice(["min", "max", "sum", "avg", "stats", "extended_stats", "value_count", "cardinality", "percentiles", "top_hits"])
    if kind == "top_hits":
        sort = [*dice.choice([[], [{"count": "desc"}], ["tag"]]), {"position": dice.choice(["asc", "desc"])}]
        return {kind: {"sort": sort, "_source": ["tag", "count"], **some(dice, size=[1, 2], **{"from": [1]})}}, []
    if kind == "percentiles":
        # A t-digest is exact only for a few values.
        options = some(dice, 0.5, keyed=[False], percents=[[50], [0, 33.3, 100, "90"]], format=NUMBER_FORMATS)
        return {kind: {"field": "rare", **options}}, []
    if kind in ("value_count", "cardinality"):
        field = dice.choice([*KEYWORDS, "count", "counts", "prices", "day", "open", "address", "unmapped"])
        missing = some(dice, missing=["ant", "none"]) if field in KEYWORDS else {}
        return {kind: {"field": field, **missing}}, [""]
    source = numeric_source(dice, NUMBERS + ["unmapped"] + ([] if kind == "extended_stats" else [*DATES, "open"]))
    # Sums that differ in their last digit can be ordered or rounded differently.
    is_exact = source["field"] in ("count", "counts", "prices", "mixed", "open")
    if kind == "extended_stats" or not (is_exact or kind in ("min", "max")):
        source.pop("format", None)
    suffixes = [".min", ".count", "[max]", ".avg"] if kind.endswith("stats") else ["", ".value"]
    return {kind: {**source, **(some(dice, sigma=[1, 0.5]) if kind == "extended_stats" else {})}}, suffixes if is_exact else []


def order(dice, paths):
    def criterion():
        return {dice.choice(["_key", "_count", *paths]): dice.choice(["asc", "desc"])}

    return some(dice, 0.5, order=[criterion(), [criterion(), criterion()]])


def terms(dice, paths):
    field = dice.choice([*KEYWORDS, *KEYWORDS, *NUMBERS, *DATES, "open", "address", "huge", "unmapped", "_index"])
    body = {"field": field, "shard_size": 10_000, **some(dice, 0.4, size=[1, 3, "5", 20], min_doc_count=[0, 2]), **order(dice, paths)}
    if field in KEYWORDS:
        patterns = some(dice, include=["[a-e].*", "c1.?", ".*e.*"], exclude=["cat|dog", ".*1"])
        lists = some(dice, include=[["ant", "bee", "c7", "zzz", 10]], exclude=[["ant", ""]])
        partition = some(dice, include=[{"partition": 1, "num_partitions": 3}])
        body |= some(dice, missing=["none", "cat"]) | dice.choice([patterns, lists, partition])
    elif field in ("count", "counts", "prices"):
        body |= some(dice, missing=[3, "-1"], format=NUMBER_FORMATS)
        body |= dice.choice([some(dice, include=[[1, 2, "3", 5]], exclude=[[2]]), some(dice, include=[{"partition": 0, "num_partitions": 2}])])
    elif field in DATES:
        body |= some(dice, format=DATE_FORMATS)
    return body


def ranges(dice, draw):
    def one(number):
        return {**some(dice, 0.7, **{"from": [draw()], "to": [draw()]}), **some(dice, key=[f"key{number}"])}

    return {"ranges": [one(number) for number in range(dice.randint(1, 4))], **some(dice, keyed=[True])}


def range_(dice, _):
    return {**numeric_source(dice, NUMBERS + ["unmapped"]), **ranges(dice, lambda: dice.choice([-1.5, 0, 0.1, 2, "5", 10, 1e7]))}


def date_range(dice, _):
    ends = ["2018-01-01", "2018-03-11T02:30", "2018-11-04||/M", "2018-06-15||+1w/d"]
    return {"field": dice.choice(DATES), **some(dice, time_zone=ZONES, missing=["2018-01-01"]), **ranges(dice, lambda: dice.choice(ends))}


def series(dice, paths):
    return {**some(dice, keyed=[True], min_doc_count=[1, 2]), **order(dice, paths)}


def histogram(dice, paths):
    bounds = some(dice, 0.5, extended_bounds=[{"min": -12, "max": "31"}, {"min": -30}]), some(dice, hard_bounds=[{"min": 0, "max": 10}, {"max": 3}])
    options = {"interval": dice.choice([5, 2.5, "10", 3.3]), **some(dice, offset=[1, -0.5, 12]), **dice.choice(bounds)}
    return {**numeric_source(dice, NUMBERS + ["unmapped"]), **options, **series(dice, paths)}


def date_interval(dice, fields):
    field = dice.choice(fields)
    calendar, fixed = (["hour", "1h", "day"], ["90m", "2h", "12h", "1d", "45m"]) if field == "night" else (["week", "month", "1M", "quarter", "1y"], ["30d", "500h"])
    interval = dice.choice([{"calendar_interval": dice.choice(calendar)}, {"fixed_interval": dice.choice(fixed)}])
    return {"field": field, **interval, **some(dice, 0.7, time_zone=ZONES), **some(dice, offset=["+6h", "-30m", "1d"])}


def date_histogram(dice, paths):
    body = date_interval(dice, [*DATES, "night", "night"])
    bounds = {"min": "2017-06-15", "max": millis("2019-08-01T00:00Z")}, {"min": "2018-02-10", "max": "2018-09-01||+1M"}
    extras = [some(dice, format=DATE_FORMATS[1:]), {"extended_bounds": bounds[0]}, {"hard_bounds": bounds[1]}, {"missing": "2018-01-01"}]
    return {**body, **(extras[0] if body["field"] == "night" else dice.choice(extras)), **series(dice, paths)}


def filters(dice, _):
    queries = [query(dice) for _ in range(dice.randint(1, 3))]
    return {"filters": dice.choice([queries, dict(zip("zam", queries))]), **some(dice, other_bucket=[True, False], other_bucket_key=["rest"])}


def missing(dice, _):
    return {"field": dice.choice([*KEYWORDS, *NUMBERS, "address", "unmapped"])}


def composite(dice, _):
    # OpenSearch counts a document once for each of its numbers that falls in a bucket.
    def source():
        kind, body = dice.choice([
            ("terms", {"field": dice.choice(["tag", "tags", "code", "count", "ratio", "open", "day", "address"])}),
            ("terms", {"field": dice.choice(KEYWORDS)}),
            ("histogram", {"field": dice.choice(["count", "price", "mixed"]), "interval": dice.choice([5, 2.5])}),
            ("date_histogram", {**date_interval(dice, ["day", "night"]), **some(dice, format=["strict_date_time"])}),
        ])  # fmt: skip
        absent = {"missing_bucket": True, **some(dice, 0.5, missing_order=["first", "last", "default"])}
        return {kind: {**body, **some(dice, 0.4, order=["asc", "desc"]), **dice.choice([{}, absent])}}

    return {"sources": [{name: source()} for name in "zam"[: dice.randint(1, 3)]], **some(dice, 0.7, size=[1, 4, 30])}


BUCKETS = [terms, terms, terms, range_, date_range, histogram, date_histogram, filters, missing, "filter"]


def aggregations(dice, depth, is_top=False):
    """Named aggregations, and the paths by which their parent can be ordered."""
    named, paths = {}, []
    for name in ["a", "b"][: dice.randint(1, 2)]:
        if depth == 0 or dice.random() < 0.25:
            named[name], suffixes = metric(dice)
            paths += [name + suffix for suffix in suffixes]
            continue
        children, inner = aggregations(dice, depth - 1) if dice.random() < 0.7 else ({}, [])
        kind = dice.choice(BUCKETS + ([composite, composite, "global"] if is_top else []))
        if isinstance(kind, str):
            named[name] = {kind: query(dice) if kind == "filter" else {}}
        else:
            named[name] = {kind.__name__.rstrip("_"): kind(dice, inner)}
        if kind == terms and not is_top and named[name]["terms"].get("min_doc_count") == 0:
            # OpenSearch takes empty buckets only from the indices that have documents in the parent.
            del named[name]["terms"]["min_doc_count"]
        if kind == missing and "unmapped" in str(children):
            children, inner = {}, []  # With such a child OpenSearch can count no documents.
        if kind in ("filter", missing):
            paths += [name, *(f"{name}>{path}" for path in inner)]
        named[name] |= {dice.choice(["aggs", "aggregations"]): children} if children else {}
        named[name] |= some(dice, 0.1, meta=[{"note": [1]}])
    return named, paths


MISTAKES = [
    {"terms": {"field": "text"}}, {"avg": {"field": "tag"}}, {"terms": {"field": "tag", "size": 0}}, {"terms": {}},
    {"terms": {"field": "tag", "sise": 1}}, {"terms": {"field": "tag", "format": "0"}}, {"nothing": {}}, {},
    {"terms": {"field": "tag", "order": {"_key": "up"}}}, {"terms": {"field": "tag", "include": "["}},
    {"histogram": {"field": "count"}}, {"histogram": {"field": "count", "interval": -1}}, {"range": {"field": "count"}},
    {"range": {"field": "count", "ranges": [{"from": "x"}]}}, {"date_range": {"field": "day", "ranges": [{"to": "x"}]}},
    {"date_histogram": {"field": "day"}}, {"date_histogram": {"field": "day", "calendar_interval": "2d"}},
    {"date_histogram": {"field": "day", "fixed_interval": "1M"}}, {"filters": {"filters": []}}, {"global": {"a": 1}},
    {"date_histogram": {"field": "day", "calendar_interval": "1d", "time_zone": "Mars"}}, {"composite": {"sources": []}},
    {"percentiles": {"field": "count", "percents": [101]}}, {"top_hits": {"size": 101}}, {"max": 1},
    {"composite": {"sources": [{"a": {"terms": {"field": "tag"}}}], "after": {"b": "x"}}},
]  # fmt: skip


def without_accidents(value):
    """OpenSearch names a `terms` after any one shard's, and adds an empty `meta` to some `filters`."""
    if isinstance(value, dict):
        return {re.sub(r"^[a-z]+terms#", "terms#", key): without_accidents(item) for key, item in value.items() if (key, item) != ("meta", {})}
    return [without_accidents(item) for item in value] if isinstance(value, list) else value


def case(pair, dice):
    path = f"/{dice.choice(['aggs-*', 'aggs-*', 'aggs-1', 'aggs-1,aggs-2'])}/_search{dice.choice(['', '', '?typed_keys=true'])}"
    named = {"a": dice.choice(MISTAKES)} if dice.random() < 0.05 else aggregations(dice, dice.randint(1, 3), is_top=True)[0]
    body = {"size": 0, "aggs": named, **some(dice, 0.5, query=[query(dice)]), **some(dice, 0.1, post_filter=[query(dice)])}
    for _ in range(3):
        status, reply = pair.opensearch.call("POST", path, body)
        if status >= 500 or reply.get("_shards", {}).get("failed"):
            return  # It cannot merge some fields that are unmapped in one index.
        if not pair.compare("POST", path, body, view=lambda reply: without_accidents(reply["aggregations"]), tolerance=1e-7):
            return
        after = reply.get("aggregations", {}).get("a", {}).get("after_key")
        if not after:
            return
        named["a"]["composite"]["after"] = after


if __name__ == "__main__":
    main(case, prepare, count=200)
