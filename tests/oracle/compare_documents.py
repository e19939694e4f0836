"""Seeded sequences of writes and gets, each on an index of its own."""

import json

from oracle import main

IDS = ["a", "b", "c", "7"]
STEPS = 30
# Of a reply's own keys. Errors are compared by their type.
INCIDENTAL = ("took", "_xerj", "forced_refresh", "_shards")


def source(dice):
    values = {
        "n": lambda: dice.choice([1, 2, 3, None, [1, 2], "4", "four"]),
        "x": lambda: dice.choice([1.5, 1.0, 1]),
        "tag": lambda: dice.choice(["red", "grün", ["red", "blue"], []]),
        "o": lambda: dice.choice([{}, {"p": dice.randint(0, 1)}, {"q": {"r": dice.randint(0, 1)}}, None, [{"p": 1}], 5]),
    }
    return {name: values[name]() for name in dice.sample(list(values), dice.randint(0, 3))}


def update(dice):
    body = {"doc": source(dice)}
    options = {"upsert": source(dice), "doc_as_upsert": True, "detect_noop": False, "_source": dice.choice([True, ["n", "o.p"]])}
    return body | {name: value for name, value in options.items() if dice.random() < 0.25}


def condition(pair, dice, index, key, action):
    """Half of the sequence numbers are the document's own."""
    roll = dice.random()
    if roll < 0.2 and action != "create":
        seq_no = pair.opensearch.call("GET", f"/{index}/_doc/{key}")[1].get("_seq_no", 0)
        return {"if_seq_no": dice.choice([seq_no, seq_no + 1]), "if_primary_term": dice.choice([1, 1, 1, 2])}
    if roll < 0.4 and action in ("index", "delete"):
        return {"version": dice.randint(0, 9), "version_type": dice.choice(["external", "external_gte"])}
    return {}


def comparable(reply):
    if isinstance(reply, list):
        return [comparable(item) for item in reply]
    if not isinstance(reply, dict):
        return reply
    # As text, so that 1 and 1.0 differ.
    special = {"error": lambda error: error["type"], "cause": lambda cause: cause["type"], "_source": lambda value: json.dumps(value, sort_keys=True)}
    return {key: special.get(key, comparable)(value) for key, value in reply.items() if key not in INCIDENTAL}


def single(pair, dice, index):
    key, action = dice.choice(IDS), dice.choice(["index", "create", "update", "update", "delete"])
    query = "&".join(f"{name}={value}" for name, value in condition(pair, dice, index, key, action).items())
    method, route, body = {
        "index": ("PUT", "_doc", source(dice)),
        "create": ("PUT", "_create", source(dice)),
        "update": ("POST", "_update", update(dice)),
        "delete": ("DELETE", "_doc", None),
    }[action]
    return method, f"/{index}/{route}/{key}?{query}", body


def bulk(pair, dice, index):
    lines = []
    for _ in range(dice.randint(1, 6)):
        key, action = dice.choice(IDS), dice.choice(["index", "create", "update", "delete"])
        lines.append({action: {"_id": key} | condition(pair, dice, index, key, action)})
        lines += {"update": [update(dice)], "delete": []}.get(action, [source(dice)])
    return "POST", f"/{index}/_bulk", lines


def get(_, dice, index):
    query = dice.choice(["", "", "_source=false", "_source=n,o", "_source_excludes=o.q", "_source_includes=o.*", "version=2"])
    return "GET", f"/{index}/{dice.choice(['_doc', '_source'] if 'version' not in query else ['_doc'])}/{dice.choice(IDS)}?{query}", None


def mget(_, dice, index):
    docs = [{"_id": dice.choice(IDS)} | dice.choice([{}, {"_source": ["tag"]}, {"_source": False}, {"_index": "absent"}]) for _ in range(3)]
    return "POST", f"/{index}/_mget", dice.choice([{"docs": docs}, {"ids": dice.sample(IDS, 3)}])


def delete_by_query(pair, dice, index):
    pair.both("POST", f"/{index}/_refresh")
    query = dice.choice([{"term": {"n": dice.randint(1, 3)}}, {"exists": {"field": "tag"}}])
    return "POST", f"/{index}/_delete_by_query", {"query": query}


def case(pair, dice):
    index = "documents"
    properties = {"n": {"type": "long"}, "x": {"type": "double"}, "o": {"type": "object"}}
    pair.load(index, {"properties": properties}, [])
    for _ in range(STEPS):
        request = dice.choices([single, bulk, get, mget, delete_by_query], [10, 4, 4, 2, 1])[0](pair, dice, index)
        if not pair.compare(*request, view=comparable):
            return
        if dice.random() < 0.05:
            pair.both("POST", f"/{index}/_refresh")
    pair.both("POST", f"/{index}/_refresh")
    body = {"sort": ["_id"], "version": True, "seq_no_primary_term": True}
    pair.compare("POST", f"/{index}/_search", body, view=lambda reply: comparable(reply["hits"]["hits"]))
    pair.compare("GET", f"/{index}/_mapping")


if __name__ == "__main__":
    main(case, count=10)
