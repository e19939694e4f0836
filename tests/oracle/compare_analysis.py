#!/usr/bin/env python3
"""Compares the tokens that _analyze gives for generated texts, in ASCII and in many scripts."""

from oracle import main

ANALYZERS = ["standard", "standard", "english", "english", "whitespace", "simple", "keyword"]
TOKENIZERS = ["standard", "whitespace", "letter", "keyword"]
FILTERS = ["lowercase", "stop", "porter_stem"]
STEMS = "the a is not s y sky run hop fil agre relat condit gener sens analog control happ caress tann fizz oscill sy İst café".split()
SUFFIXES = """s es ies sses ed eed ing ly y 's ’s 'S ational tional enci anci izer bli alli entli eli ousli ization ation ator
alism iveness fulness ousness aliti iviti biliti logi icate ative alize iciti ical ful ness al ance ence er ic able ible ant
ement ment ent sion tion ion ou ism ate iti ous ive ize e ll at bl iz""".split()
ASCII = "aaabZZ0019__..,,''::;\"-#*@/  \t\n\x1c"
# A few characters of each class that the standard tokenizer tells apart.
UNICODE = [
    "éßİıΣσςǅЖж𐐀ª",
    "אבג׳״'\"",
    "中文々〆𠀀",
    "ひらカタｶーﾞ゛",
    "한글ᄀ",
    "ไทยั้ລາវ៌၁",
    "٣४１٫٬",
    "’‘·․，：＇‿\u202f",
    "\u0301\u00ad\u200d\u200c\u2060\ufe0e\ufe0f\u20e3",
    "😀👍❤©™ℹⓂ🅰🏽🇩🇪🇫\u200d\ufe0f",
    "🏴\ufe0f\U000e0067\U000e0062\U000e007f",
    "#*1\ufe0f\u20e3",
    "\u00a0\u0085\u2003\u2007\u2028\u3000\u200b",
]


def word(dice):
    text = dice.choice(STEMS) + "".join(dice.choices(SUFFIXES, k=dice.randint(0, 2)))
    return dice.choice([text, text, text.title(), text.upper()])


def piece(dice):
    kind = dice.random()
    if kind < 0.4:
        return word(dice)
    alphabet = ASCII if kind < 0.6 else "".join(dice.sample(UNICODE + [ASCII], dice.randint(1, 3)))
    text = "".join(dice.choices(alphabet, k=dice.randint(1, 10)))
    if dice.random() < 0.02:
        return dice.choice("a1_é𐐀カไ") * dice.choice([126, 127, 253, 254, 255, 256, 600]) + text
    return text


def text(dice):
    return " ".join(piece(dice) for _ in range(dice.randint(1, 12)))


def prepare(pair, _dice):
    fields = {name: {"type": "text", "analyzer": name} for name in ANALYZERS}
    fields["gap"] = {"type": "text", "analyzer": "english", "position_increment_gap": 7}
    fields["tag"] = {"type": "keyword"}
    fields["lowered"] = {"type": "keyword", "normalizer": "lowercase"}
    pair.load("analysis", {"properties": fields}, [])


def case(pair, dice):
    body = {"text": text(dice) if dice.random() < 0.8 else [text(dice) for _ in range(3)]}
    path = dice.choice(["/_analyze", "/analysis/_analyze"])
    kind = dice.random()
    if kind < 0.7:
        body["analyzer"] = dice.choice(ANALYZERS)
    elif kind < 0.8:
        body["tokenizer"] = dice.choice(TOKENIZERS)
        body["filter"] = dice.sample(FILTERS, dice.randint(0, 3))
    elif kind < 0.95:
        body["field"] = dice.choice(ANALYZERS + ["gap", "tag", "lowered", "unmapped"])
    pair.compare("POST", path, body)


if __name__ == "__main__":
    main(case, prepare, count=1000)
