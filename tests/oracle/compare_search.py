"""Generated searches: sorting, paging, collapsing, what hits carry, and highlights."""

from oracle import at, main

WORDS = "cell gene tumor mouse growth factor signal protein binding role of in the and t-cell don't 3.5% Über naïve".split()
PROPERTIES = {
    "text": {"type": "text"},
    "notes": {"type": "text", "analyzer": "english"},
    "title": {"type": "text", "fields": {"raw": {"type": "keyword"}}},
    "kind": {"type": "keyword"},
    "tags": {"type": "keyword"},
    "small": {"type": "integer"},
    "counts": {"type": "long"},
    "ratio": {"type": "float"},
    "prices": {"type": "double"},
    "when": {"type": "date"},
    "open": {"type": "boolean"},
    "host": {"type": "ip"},
    "n": {"type": "long"},
    "owner": {"properties": {"name": {"type": "keyword"}, "age": {"type": "integer"}, "home": {"type": "object"}}},
}
SORTABLE = "kind tags small counts ratio prices when open host title.raw owner.age _id _index".split()
STAND_INS = {"kind": "b0", "tags": "c", "small": 3, "counts": "7", "ratio": 0.5, "prices": 2.25, "when": 1600000000000}
PATHS = "text title kind t* owner owner.* *.name owner.home owner.home.city o* *s absent".split()
INDICES = ("search-a", "search-b")


def sentence(dice):
    words = [dice.choice(WORDS) + dice.choice(["", "", "", "", "", ","]) for _ in range(dice.choice([2, 5, 9, 30]))]
    return " ".join(words).rstrip(",").capitalize() + dice.choice("...?!")


def document(dice, n):
    def some(make):
        return [make() for _ in range(dice.randint(0, 4))]

    def owner():
        return {"name": dice.choice("xyz"), "age": dice.randint(1, 5), "home": dice.choice([{}, {"city": "k"}])}

    fields = {
        "text": " ".join(sentence(dice) for _ in range(dice.randint(1, 8))),
        "notes": some(lambda: sentence(dice) + dice.choice(["", " <b> & /"])),
        "title": " ".join(dice.sample(WORDS, 2)),
        "kind": dice.choice("abcde"),
        "tags": some(lambda: dice.choice("abcdefg")),
        "small": dice.randint(-3, 6),
        "counts": some(lambda: dice.randint(-9, 20)),
        "ratio": round(dice.uniform(-1, 1), 1) + 0.0,
        "prices": some(lambda: dice.randint(0, 40) / 4),
        "when": f"202{dice.randint(0, 1)}-0{dice.randint(1, 9)}-01",
        "open": dice.random() < 0.5,
        "host": dice.choice(["10.0.0.2", "10.0.0.10", "::1", "2001:db8::7"]),
        "owner": dice.choice([owner(), some(owner)]),
    }
    return {"n": n, **{name: value for name, value in fields.items() if dice.random() < 0.85}}


def prepare(pair, dice):
    for number, index in enumerate(INDICES):
        documents = {f"{number}-{n}": document(dice, 1000 * number + n) for n in range(90)}
        pair.load(index, {"properties": PROPERTIES}, documents, batches=3)


def query(dice):
    words = " ".join(dice.sample(WORDS, 2))
    return dice.choice(
        [
            {"match_all": {}},
            {"match": {"text": words}},
            {"match": {"notes": words}},
            {"multi_match": {"query": words, "fields": ["text", "title"]}},
            {"match_phrase": {"text": words}},
            {"prefix": {"text": dice.choice(["g", "pro", "t"])}},
            {"bool": {"should": [{"term": {"tags": {"value": "a", "_name": "tag"}}}, {"match": {"title": words}}]}},
            {"bool": {"must": {"match": {"text": words}}, "must_not": {"match": {"notes": "gene"}}}},
        ]
    )


def criterion(dice):
    field = dice.choice(SORTABLE)
    options = {"order": dice.choice(["asc", "desc"])}
    if dice.random() < 0.4 and not field.startswith("_"):
        options["missing"] = dice.choice(["_first", "_last", STAND_INS.get(field, "_first")])
    if dice.random() < 0.4 and field in ("counts", "prices", "tags"):
        options["mode"] = dice.choice(["min", "max"] if field == "tags" else ["min", "max", "sum", "avg", "median"])
    return dice.choice([field, {field: options["order"]}, {field: options}, {field: options}])


def total_order(dice):
    return [criterion(dice) for _ in range(dice.randint(0, 2))] + [dice.choice(["n", {"n": "desc"}])]


def target(dice):
    return dice.choice([*INDICES, ",".join(INDICES)])


def sorting(pair, dice):
    path = f"/{target(dice)}/_search"
    body = {"query": query(dice), "sort": total_order(dice), "size": dice.choice([1, 7, 40]), "_source": False}
    if dice.random() < 0.3:
        body["post_filter"] = {"range": {"small": {"gte": dice.randint(-2, 4)}}}
    body["track_total_hits"] = dice.choice([True, False, 20])
    body["track_scores"] = dice.random() < 0.2
    pair.compare("POST", path, {**body, "from": dice.choice([0, 3])})
    hits = pair.opensearch.ok("POST", path, body)["hits"]["hits"]
    if hits:
        # Unless it counts all hits, OpenSearch can skip those that follow a missing value.
        after = {"search_after": dice.choice(hits)["sort"], "track_total_hits": True}
        pair.compare("POST", path, {**body, **after}, pick=["hits.hits"])


def collapsing(pair, dice):
    collapse = {"field": dice.choice(["kind", "small", "ratio"])}
    if dice.random() < 0.5:
        collapse["inner_hits"] = {"name": "rest", "size": 2, "from": dice.randint(0, 1), "sort": total_order(dice), "_source": ["n"]}
    body = {"query": query(dice), "collapse": collapse, "sort": total_order(dice), "size": 4, "from": dice.randint(0, 2), "_source": False}
    pair.compare("POST", f"/{target(dice)}/_search", body)


def fetching(pair, dice):
    def patterns():
        return dice.sample(PATHS, dice.randint(0, 2))

    options = {
        "_source": dice.choice([True, False, patterns(), {"includes": patterns(), "excludes": patterns()}]),
        "fields": dice.sample(["t*", "ratio", "when", {"field": "when", "format": "yyyy/MM"}, "owner.*", "host", "counts"], 2),
        "docvalue_fields": dice.sample(["kind", "prices", "open", "small"], 2),
        "stored_fields": dice.choice([[], ["_source"], ["kind"]]),
        "version": True,
        "seq_no_primary_term": True,
    }
    body = {name: value for name, value in options.items() if dice.random() < 0.5}
    pair.compare("POST", f"/{target(dice)}/_search", {"query": query(dice), "sort": ["n"], "size": 5, **body})


def highlighting(pair, dice):
    options = {
        "fragment_size": dice.choice([0, 20, 50, 150]),
        "number_of_fragments": dice.choice([0, 1, 3]),
        "no_match_size": dice.choice([10, 40]),
        "order": "score",
        "encoder": "html",
        "tags_schema": "styled",
        "require_field_match": False,
    }
    highlight = {name: value for name, value in options.items() if dice.random() < 0.3}
    highlight["fields"] = {field: {} for field in dice.sample(["text", "notes", "title", "tags", "ti*"], 2)}
    body = {"query": query(dice), "sort": ["n"], "size": 3, "from": dice.randint(0, 9), "_source": False, "highlight": highlight}
    pair.compare("POST", f"/{target(dice)}/_search", body, pick=["hits.hits.*.highlight"])


def scrolling(pair, dice):
    path = f"/{target(dice)}/_search?scroll=1m"
    body = {"query": query(dice), "sort": total_order(dice), "size": dice.choice([7, 30]), "_source": False}

    def pages(server):
        reply, ids = server.ok("POST", path, body), []
        while reply["hits"]["hits"]:
            ids.append((reply["hits"]["total"], at(reply, "hits.hits.*._id")))
            reply = server.ok("POST", "/_search/scroll", {"scroll": "1m", "scroll_id": reply["_scroll_id"]})
        server.call("DELETE", "/_search/scroll", {"scroll_id": reply["_scroll_id"]})
        return ids

    if pages(pair.xerj) != pages(pair.opensearch):
        pair.report(f"POST {path} {body}", ["the pages differ"])


def case(pair, dice):
    dice.choice([sorting, sorting, collapsing, fetching, highlighting, highlighting, scrolling])(pair, dice)


if __name__ == "__main__":
    main(case, prepare, count=300)
