#!/usr/bin/env python3
"""Compares generated mappings and documents: what is refused, the mapping that results, and the values kept."""

import json
from datetime import datetime, timedelta

from oracle import main

NAMES = ["a", "b", "c", "d"]
NUMBERS = ["long", "integer", "short", "byte", "double", "float", "half_float", "scaled_float", "unsigned_long"]
TYPES = NUMBERS + ["text", "keyword", "boolean", "date", "ip"] * 2
# As JSON text, because how a number is written matters.
SCALARS = {
    "number": """0 1 -1 127 128 -129 1.5 0.5 1.50 2.0 1e2 0.1 32768 65504 70000 2147483648 9007199254740993 1e39
        9223372036854775807 9223372036854775808 "7" "7.9" "-3" "1e3" "" 0.125 3.14159""".split(),
    "boolean": 'true false "true" "false" "" "yes"'.split(),
    "date": """"2024-02-29" "2023-02-29" "2024-02" "2024-02-29T10:15:30Z" "2024-02-29T10:15:30.123456+05:30" "2024/02/29"
        "2024-02-29T10" "2024-2-9" "29.02.2024" 1709210096789 "1709210096789" 2024 1709210096.5""".split(),
    "ip": '"10.0.0.1" "::1" "2001:DB8::0:1" "::ffff:1.2.3.4" "10.0.0.256" "10.0.0.0/8"'.split(),
    "text": ['"word"', '"Two Words"', '"é\\n\\u0041\\ud83d\\ude00"', '"2024-02-29 10:15:30"', "null"],
}
# Each format, and how Python writes a date in it.
FORMATS = {
    "strict_date_optional_time": "%Y-%m-%dT%H:%M:%S.%f-03:30",
    "date_optional_time": "%Y-%m-%dT%H:%M",
    "strict_date": "%Y-%m-%d",
    "date_time": "%Y-%m-%dT%H:%M:%S.%fZ",
    "strict_date_time_no_millis": "%Y-%m-%dT%H:%M:%S+0100",
    "date_hour_minute_second": "%Y-%m-%dT%H:%M:%S",
    "basic_date_time_no_millis": "%Y%m%dT%H%M%SZ",
    "ordinal_date": "%Y-%j",
    "week_date": "%G-W%V-%u",
    "year_month": "%Y-%m",
    "yyyyMMddHHmmss": "%Y%m%d%H%M%S",
    "yyyy-MM-dd HH:mm:ss||yyyy-MM-dd": "%Y-%m-%d",
    "d/M/yy[ HH:mm]": "%d/%m/%y %H:%M",
    "MM/dd/yyyy hh:mm a": "%m/%d/%Y %I:%M %p",
    "EEE, dd MMM yyyy HH:mm:ss Z": "%a, %d %b %Y %H:%M:%S -0800",
    "epoch_second": "1%m%d%H%M%S",
    "epoch_millis": "1%m%d%H%M%S%y",
}
ZONES = ["UTC", "+05:30", "-08:00", "Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe"]
# Days on which the clocks of those zones change, and ends of months and years.
DAYS = [(2024, 3, 31), (2024, 10, 27), (2017, 10, 15), (2018, 2, 17), (2024, 4, 7), (2024, 1, 31), (2020, 12, 31)]


def leaf(dice, may_nest=True):
    kind = dice.choice(TYPES)
    choices = {"index": [False], "meta": [{"unit": "s"}]}
    if kind == "text":
        choices = {"analyzer": ["english", "standard"], "search_analyzer": ["simple"], "norms": [False]}
    elif kind == "keyword":
        choices |= {"ignore_above": [3, 256], "normalizer": ["lowercase"], "null_value": ["None"]}
    elif kind in NUMBERS:
        choices |= {"coerce": [True, False], "ignore_malformed": [True, False], "null_value": [5]}
    elif kind == "date":
        choices |= {"format": ["dd.MM.yyyy||epoch_second", "strict_date"], "ignore_malformed": [True]}
    elif kind == "ip":
        choices |= {"null_value": ["0.0.0.0"], "ignore_malformed": [True]}
    else:
        choices |= {"null_value": [False]}
    field = {"type": kind} | {name: dice.choice(values) for name, values in choices.items() if dice.random() < 0.25}
    if kind == "scaled_float":
        field["scaling_factor"] = dice.choice([10, 100])
        # OpenSearch loses its place in a document when this type ignores an object.
        field.pop("ignore_malformed", None)
    if may_nest and dice.random() < 0.2:
        field["fields"] = {"raw": leaf(dice, may_nest=False)}
    return field


def mapping(dice, depth=0):
    names = dice.sample(NAMES, dice.randint(0, 2))
    result = {"properties": {name: mapping(dice, depth + 1) if depth < 2 and dice.random() < 0.3 else leaf(dice) for name in names}}
    if dice.random() < 0.3:
        result["dynamic"] = dice.choice([True, False, "strict"])
    if depth == 0 and dice.random() < 0.3:
        result[dice.choice(["date_detection", "numeric_detection"])] = dice.random() < 0.5
    return result


def scalar(dice, kind=None):
    family = "number" if kind in NUMBERS else kind
    return dice.choice(SCALARS[family if family in SCALARS and dice.random() < 0.8 else dice.choice(list(SCALARS))])


def document(dice, properties, depth=0):
    """Has one leaf, since the servers need not agree on which of two faults they name."""
    name = dice.choice(NAMES + list(properties))
    field = properties.get(name, {})
    if depth < 2 and dice.random() < (0.8 if "properties" in field else 0.15):
        inner = document(dice, field.get("properties", {}), depth + 1)
        return dice.choice([f'{{"{name}":{inner}}}', f'{{"{name}":[{inner}]}}', f'{{"{name}.{inner[2:]}'])
    value = scalar(dice, field.get("type"))
    return f'{{"{name}":{dice.choice([value] * 6 + [f"[{value},null,[{value}]]", "[]", "{}"])}}}'


def leaves(properties, prefix=""):
    for name, field in properties.items():
        if field.get("type", "object") not in ("object", "text"):
            yield prefix + name
        yield from leaves(field.get("properties") or field.get("fields", {}), f"{prefix}{name}.")


def mapping_case(pair, dice):
    first = mapping(dice)
    pair.load("mappings", first, [])
    for number in range(12):
        if dice.random() < 0.15:
            agrees = pair.compare("PUT", "/mappings/_mapping", mapping(dice))
        else:
            agrees = pair.compare("PUT", f"/mappings/_doc/{number}", document(dice, first["properties"]), pick=["result"])
        if not agrees:
            return print("    in", json.dumps(pair.opensearch.ok("GET", "/mappings/_mapping")))
    if pair.compare("GET", "/mappings/_mapping"):
        pair.both("POST", "/mappings/_refresh")
        properties = pair.opensearch.ok("GET", "/mappings/_mapping")["mappings"]["mappings"].get("properties", {})
        body = {"size": 12, "docvalue_fields": list(leaves(properties))}
        pair.compare("POST", "/mappings/_search", body, view=lambda reply: {hit["_id"]: hit.get("fields") for hit in reply["hits"]["hits"]})
        pair.compare("GET", "/mappings/_field_caps?fields=a*,b*,c*,d*")


def date_case(pair, dice):
    name, written = dice.choice(list(FORMATS.items()))
    text = (datetime(*dice.choice(DAYS)) + timedelta(seconds=dice.uniform(-90_000, 90_000))).strftime(written)
    if dice.random() < 0.15:
        cut = dice.randrange(4, len(text))
        text = dice.choice([text.rpartition(dice.choice(":T"))[0] or text, text + "x", text[:cut] + "x" + text[cut:]])
    if dice.random() < 0.6:
        steps = (dice.choice(["+1", "-1", "+13", "/", "/"]) + dice.choice("yMwdhHms") for _ in range(dice.randint(0, 3)))
        text += "||" + "".join(steps)
    ranges = {"field": "at", "format": name, "time_zone": dice.choice(ZONES), "ranges": [{"from": text}]}
    body = {"size": 0, "aggs": {"dates": {"date_range": ranges}}}
    bound = ["aggregations.dates.buckets.*.from", "aggregations.dates.buckets.*.from_as_string"]
    pair.compare("POST", "/dates/_search", body, pick=bound, error_type=False, tolerance=0)


def prepare(pair, _dice):
    pair.load("dates", {"properties": {"at": {"type": "date"}}}, [{"at": "2024-01-01"}])


def case(pair, dice):
    mapping_case(pair, dice)
    for _ in range(10):
        date_case(pair, dice)


if __name__ == "__main__":
    main(case, prepare, count=30)
