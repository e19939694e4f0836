"""Index expressions, aliases and filter_path."""

from oracle import main

INDICES = ["ix-a", "ix-ab", "ix-b", "ix-bc"]
ALIASES = ["ix-al", "ix-bl", "ix-every"]
PATTERNS = ["ix-*", "ix-a*", "ix-b*", "ix-*l", "ix-*b*", "ix-z*"]
KEYS = ["a", "ab", "b", "c"]


def value(dice, depth):
    kind = dice.choice(["scalar", "object", "object", "array"] if depth else ["scalar"])
    if kind == "object":
        return {key: value(dice, depth - 1) for key in dice.sample(KEYS, dice.randint(0, 3))}
    if kind == "array":
        return [value(dice, depth - 1) for _ in range(dice.randint(0, 3))]
    return dice.choice([1, 2.5, 'a "b": c', None, True])


def prepare(pair, dice):
    for index in INDICES:
        documents = [{"n": n, "tree": {key: value(dice, 3) for key in KEYS}} for n in range(8)]
        pair.load(index, {"dynamic": False, "properties": {"n": {"type": "long"}}}, documents)


def change_aliases(pair, dice):
    actions = []
    for alias in dice.sample(ALIASES, dice.randint(1, 2)):
        verb, parameters = dice.choice(["add", "add", "remove"]), {"indices": dice.sample(INDICES, dice.randint(1, 2)), "alias": alias}
        if verb == "add" and dice.random() < 0.5:
            parameters["filter"] = {"range": {"n": {dice.choice(["lt", "gt"]): dice.randint(0, 7)}}}
        actions.append({verb: parameters})
    pair.compare("POST", "/_aliases", {"actions": actions})


def resolve(pair, dice):
    options = [f"{name}={dice.choice(['true', 'false'])}" for name in ("ignore_unavailable", "allow_no_indices")]
    query = "&".join(dice.sample(options, dice.randint(0, 2)))
    expression = ",".join(dice.sample(INDICES + ALIASES + PATTERNS + ["ix-absent"], dice.randint(1, 2)))
    pair.compare("GET", f"/{expression}/_count?{query}", pick=["count"])
    # OpenSearch may refuse an exclusion that matches nothing, and xerj never does.
    if "*" in expression and "allow_no_indices=false" not in query and dice.random() < 0.5:
        expression += ",-" + dice.choice(INDICES + PATTERNS)
    pair.compare("GET", f"/{expression}/_alias?{query}")


def filter_a_reply(pair, dice):
    def path():
        steps = dice.choices(KEYS + ["*", "**", "a*"], k=dice.randint(0, 2)) + [dice.choice(KEYS + ["*"])]
        return dice.choice(["", "", "-"]) + dice.choice(["_source.tree.", "**."]) + ".".join(steps)

    paths = ",".join(path() for _ in range(dice.randint(1, 3)))
    pair.compare("GET", f"/{dice.choice(INDICES)}/_doc/{dice.randrange(8)}?filter_path={paths}")


def case(pair, dice):
    dice.choice([change_aliases, resolve, resolve, filter_a_reply, filter_a_reply])(pair, dice)


if __name__ == "__main__":
    main(case, prepare, count=200)
