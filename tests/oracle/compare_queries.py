"""Generated queries of every kind: their matches, scores, names and refusals."""

import itertools

from oracle import main

# Near spellings, shared prefixes and stop words, with the first few far the commonest.
WORDS = """the fox a dog quick of brown foxes dogs fax box quack quiet quicker brow crown jump jumps jumping
lazy lady over oven café cafe naïve 42 7 Fox QUICK running runs and to""".split()
TAGS = ["red", "Red", "green", "greed", "blue", "dark blue", "", "a-b", "a.b", "a*", "é", "É", "007", "12", "fox"]
TEXTS = ["title", "body", "english", "meta.note"]
KEYWORDS = ["tag", "title.raw", "folded", "unindexed"]
OTHERS = ["count", "price", "day", "flag", "host"]

MAPPINGS = {
    "properties": {
        "title": {"type": "text", "fields": {"raw": {"type": "keyword"}}},
        "body": {"type": "text"},
        "english": {"type": "text", "analyzer": "english"},
        "meta": {"properties": {"note": {"type": "text", "norms": False}}},
        "tag": {"type": "keyword"},
        "folded": {"type": "keyword", "normalizer": "lowercase"},
        "unindexed": {"type": "keyword", "index": False},
        "count": {"type": "integer"},
        "price": {"type": "float"},
        "day": {"type": "date"},
        "flag": {"type": "boolean"},
        "host": {"type": "ip"},
    }
}


def word(dice):
    return WORDS[int(len(WORDS) * dice.random() ** 2.5)]


def text(dice, most=4):
    return " ".join(word(dice) for _ in range(dice.randint(1, most)))


def value(dice, field):
    if field in TEXTS or field == "title.raw":
        return word(dice)
    if field == "count":
        return dice.randint(-3, 20)
    if field == "price":
        return dice.randint(0, 40) / 10
    if field == "day":
        return f"2024-0{dice.randint(1, 3)}-0{dice.randint(1, 9)}" + dice.choice(["", "T12:30:00Z", "T23:00:00.5+02:00"])
    if field == "flag":
        return dice.random() < 0.3
    if field == "host":
        return dice.choice([f"10.0.{dice.randint(0, 2)}.{dice.randint(0, 9)}", f"2001:db8::{dice.randint(1, 3)}"])
    if field == "_id":
        return str(dice.randint(0, 200))
    return dice.choice(TAGS)


def document(dice):
    def some(make):
        return make() if dice.random() < 0.8 else [make() for _ in range(dice.randint(0, 3))]

    source = {field: some(lambda: value(dice, field)) for field in ["tag", "folded", "unindexed", *OTHERS]}
    source["title"] = some(lambda: text(dice, 3))
    source["body"] = some(lambda: text(dice, dice.choice([8, 30, 120])))
    source["english"] = some(lambda: text(dice, 10))
    source["meta"] = {"note": text(dice, 6)}
    return {field: held for field, held in source.items() if field == "count" or dice.random() < 0.85}


def options(dice, **choices):
    """Each option with a chance of one in four."""
    return {name: dice.choice(among) for name, among in choices.items() if dice.random() < 0.25}


def any_field(dice):
    return dice.choice(TEXTS * 2 + KEYWORDS + OTHERS * 2 + ["_id", "absent"])


def string_field(dice):
    return dice.choice(TEXTS * 4 + KEYWORDS[:3] * 3 + ["count", "absent"])


def sought(dice, field):
    """Mostly a value of the field, and now and then one that needs converting or cannot be one."""
    odd = {"count": [1.5, "7"], "day": ["2024-02", "2024-01-05||+1M/d"], "host": ["10.0.1.0/24"], "flag": ["true"]}
    return value(dice, field) if dice.random() < 0.85 else dice.choice(odd.get(field, []) * 3 + ["fox"])


def fields(dice):
    names = dice.sample(TEXTS * 3 + ["tag", "title*", "meta.*", "absent", "count", "*"], dice.randint(1, 3))
    return [name + dice.choice(["", "", "^2", "^0.5"]) for name in dict.fromkeys(names)]


MINIMUM = [1, 2, 3, "-1", "50%", "-25%", "2<75%", "1<-1 3<50%"]
FUZZINESS = [0, 1, 2, "AUTO", "AUTO:2,4"]
WORD_OPTIONS = {"operator": ["and", "or"], "minimum_should_match": MINIMUM}
FUZZY_OPTIONS = {"prefix_length": [1, 2, 9], "max_expansions": [1, 3], "fuzzy_transpositions": [False]}
ANALYSERS = ["standard", "english", "whitespace", "keyword", "simple"]


def match(dice):
    field = dice.choice([any_field(dice), dice.choice(TEXTS)])
    chosen = options(dice, **WORD_OPTIONS, lenient=[True], zero_terms_query=["all"])
    if field in TEXTS + KEYWORDS[:3]:
        chosen |= options(dice, fuzziness=FUZZINESS, analyzer=ANALYSERS, **FUZZY_OPTIONS)
    return {"match": {field: {"query": text(dice) if field in TEXTS else sought(dice, field), **chosen}}}


def match_phrase(dice):
    chosen = options(dice, zero_terms_query=["all"]) | {"slop": dice.choice([0, 0, 1, 2, 3, 7, 150])}
    return {"match_phrase": {string_field(dice): {"query": text(dice), **chosen}}}


def unfinished(dice):
    return f"{text(dice, 2)} {word(dice)[: dice.randint(1, 3)]}" if dice.random() < 0.8 else word(dice)[:2]


def match_phrase_prefix(dice):
    return {"match_phrase_prefix": {string_field(dice): {"query": unfinished(dice), **options(dice, slop=[1, 4])}}}


def match_bool_prefix(dice):
    chosen = options(dice, **WORD_OPTIONS, fuzziness=FUZZINESS)
    return {"match_bool_prefix": {string_field(dice): {"query": unfinished(dice) + dice.choice(["", "", " "]), **chosen}}}


def multi_match(dice):
    kind = dice.choice(["best_fields", "most_fields", "cross_fields", "cross_fields", "phrase", "phrase_prefix", "bool_prefix"])
    chosen = options(dice, **WORD_OPTIONS, tie_breaker=[0, 0.3, 1], lenient=[True], zero_terms_query=["all"])
    if "phrase" in kind:
        chosen |= options(dice, slop=[1, 3])
    elif kind != "cross_fields":
        chosen |= options(dice, fuzziness=[1, "AUTO"])
    return {"multi_match": {"query": text(dice, 3), "type": kind, "fields": fields(dice), **chosen}}


def term(dice):
    field = any_field(dice)
    chosen = options(dice, case_insensitive=[True]) if field in TEXTS + KEYWORDS[:3] else {}
    return {"term": {field: {"value": sought(dice, field), **chosen}}}


def terms(dice):
    field = any_field(dice)
    return {"terms": {field: [sought(dice, field) for _ in range(dice.choice([0, 1, 2, 3, 40]))]}}


def ids(dice):
    return {"ids": {"values": [value(dice, "_id") for _ in range(dice.randint(0, 30))]}}


def exists(dice):
    return {"exists": {"field": dice.choice([any_field(dice), "meta", "t*", "meta.*"])}}


def range_query(dice):
    field = dice.choice(OTHERS * 3 + ["tag", "folded", "title", "absent"])
    names = [dice.choice(["gt", "gte", "from", None]), dice.choice(["lt", "lte", "to", None])]
    bounds = {name: sought(dice, field) for name in names if name}
    if field == "day":
        bounds |= options(dice, time_zone=["+05:00", "America/Lima"])
    return {"range": {field: bounds | (options(dice, include_lower=[False]) if "from" in bounds else {})}}


def mangled(dice, field, signs):
    letters = list(str(value(dice, field)))
    for _ in range(dice.randint(1, 2)):
        at = dice.randint(0, len(letters))
        letters[at : at + dice.randint(0, 2)] = [dice.choice(signs)]
    return "".join(letters)


def pattern(dice):
    field, kind = string_field(dice), dice.choice(["prefix", "wildcard", "regexp", "regexp"])
    signs = {
        "prefix": [""],
        "wildcard": ["*", "*", "?", "\\*"],
        "regexp": [".", ".*", "@", "[a-o]+", "[^e]", "(e|O)?", "\\w{1,3}", "|fox", "<1-50>", '"."', "#", "\\d*", "(", "[R]"],
    }[kind]
    chosen = options(dice, case_insensitive=[True]) | (options(dice, flags=["NONE", "INTERVAL|ANYSTRING"]) if kind == "regexp" else {})
    return {kind: {field: {"value": mangled(dice, field, signs), **chosen}}}


def fuzzy(dice):
    field = string_field(dice)
    chosen = options(dice, fuzziness=FUZZINESS, prefix_length=[1, 2], max_expansions=[1, 2], transpositions=[False])
    return {"fuzzy": {field: {"value": mangled(dice, field, ["", "o", "xo", "é"]), **chosen}}}


def classic_text(dice, depth=0):
    def operand():
        field = dice.choice(["count", "price", "day", "tag"])
        one, other = (str(value(dice, field))[:10] or "a" for _ in range(2))
        return dice.choice(
            [word(dice)] * 12
            + [f'"{text(dice, 3)}"', f'"{text(dice, 3)}"~2', word(dice) + "~", word(dice) + "~1", word(dice)[:2] + "*"]
            + ["d?g", "*ow*", "/[Qf].*/", "*", "quick-fox", "dog\\:fox", "_exists_:tag", "price:*", "*:*", "flag:true"]
            + [f'{field}:["{one}" TO "{other}"}}', f'{field}:{{* TO "{one}"]', f"{field}:>={one}", f"{field}:<{one}"]
            + [f"({classic_text(dice, depth + 1)})" if depth < 2 else "dog" for _ in range(4)]
        )

    def clause():
        body = operand()
        field = dice.choice([""] * 6 + ["title:", "english:", "tag:", "meta.\\*:", "absent:"]) if ":" not in body[:9] else ""
        return dice.choice([""] * 8 + ["+", "-", "NOT ", "!"]) + field + body + dice.choice([""] * 8 + ["^2", "^0.5"])

    joints = [" "] * 12 + [" AND ", " OR "] * 3 + [" && ", " || ", " - "]
    return clause() + "".join(dice.choice(joints) + clause() for _ in range(dice.randint(0, 3)))


def query_string(dice):
    query = classic_text(dice)
    if dice.random() < 0.1:
        at = dice.randint(0, len(query))
        query = query[:at] + dice.choice('()":^~[]\\+ ') + query[at:]
    where = dice.choice([{}, {"default_field": dice.choice(TEXTS)}, {"fields": fields(dice)}, {"fields": fields(dice)}])
    chosen = options(dice, default_operator=["AND"], minimum_should_match=MINIMUM, lenient=[True], tie_breaker=[0.4])
    chosen |= options(dice, type=["most_fields", "cross_fields", "phrase"], phrase_slop=[1], analyze_wildcard=[True])
    return {"query_string": {"query": query, **where, **chosen}}


def simple_query_string(dice):
    signs = [" "] * 8 + [" + ", " | ", "|", " -", "-", "(", ")", '"', '"', '"~2 ', "* ", "~1 ", "~ ", "\\", "()"]
    query = "".join(dice.choice(signs) * (dice.random() < 0.3) + word(dice) + dice.choice(signs) for _ in range(dice.randint(1, 6)))
    chosen = options(dice, default_operator=["and"], minimum_should_match=MINIMUM, lenient=[True])
    chosen |= options(dice, flags=["NONE", "AND|OR|WHITESPACE", "PHRASE|PREFIX|NOT|FUZZY"], quote_field_suffix=[".raw"])
    return {"simple_query_string": {"query": query, **dice.choice([{}, *[{"fields": fields(dice)}] * 3]), **chosen}}


def everything(dice):
    return dice.choice([{"match_all": {}}, {"match_none": {}}, {"term": {"_index": {"value": "queries-small"}}}])


LEAVES = [match, match, match_phrase, match_phrase, match_phrase_prefix, match_bool_prefix, multi_match, multi_match]
LEAVES += [term, terms, ids, exists, range_query, pattern, pattern, fuzzy, everything]
LEAVES += [query_string] * 3 + [simple_query_string] * 2
KEYED_BY_FIELD = "match match_phrase match_phrase_prefix match_bool_prefix term range prefix wildcard regexp fuzzy".split()


def compound(dice, is_valid, depth):
    def some(least, most):
        # OpenSearch does not look for faults beside a clause that cannot match, and xerj does.
        valid = filter(is_valid, (any_query(dice, is_valid, depth + 1) for _ in itertools.count()))
        return list(itertools.islice(valid, dice.randint(least, most)))

    kind = dice.choice(["bool"] * 5 + ["dis_max", "boosting", "constant_score"])
    if kind == "dis_max":
        return {kind: {"queries": some(1, 3), **options(dice, tie_breaker=[0.2, 1])}}
    if kind == "boosting":
        return {kind: {"positive": some(1, 1)[0], "negative": some(1, 1)[0], "negative_boost": dice.choice([0, 0.3, 2])}}
    if kind == "constant_score":
        return {kind: {"filter": some(1, 1)[0]}}
    clauses = {name: some(0, 1) for name in ["must", "filter", "must_not"] if dice.random() < 0.6}
    return {kind: {**clauses, "should": some(0, 3), **options(dice, minimum_should_match=MINIMUM)}}


def any_query(dice, is_valid, depth=0):
    query = compound(dice, is_valid, depth) if dice.random() < 0.3 / (1 + depth) else dice.choice(LEAVES)(dice)
    ((kind, body),) = query.items()
    parameters = next(iter(body.values())) if kind in KEYED_BY_FIELD else body
    if dice.random() < 0.15:
        parameters["boost"] = dice.choice([0, 0.5, 3])
    return query


def prepare(pair, dice):
    pair.load("queries-small", MAPPINGS, [document(dice) for _ in range(150)], batches=3)
    # Large enough for several blocks of postings, and for several of the scorers' windows.
    pair.load("queries-large", MAPPINGS, [document(dice) for _ in range(4500)])


def case(pair, dice):
    query = any_query(dice, lambda part: pair.opensearch.call("POST", "/queries-small/_count", {"query": part})[0] == 200)
    if dice.random() < 0.8:
        scores = lambda reply: {hit["_id"]: hit["_score"] for hit in reply["hits"]["hits"]}
        body = {"query": query, "size": 150, "_source": False}
        pair.compare("POST", "/queries-small/_search", body, view=scores, tolerance=1e-4)
    elif pair.compare("POST", "/queries-large/_count", {"query": query}, pick=["count"]):
        body = {"query": query, "size": 30, "_source": False}
        pair.compare("POST", "/queries-large/_search", body, pick=["hits.total", "hits.hits.*._score"], tolerance=1e-4)


if __name__ == "__main__":
    main(case, prepare, count=300)
