"""Names and questions, drawn from the index with a fixed seed."""
import random
import re
from collections import Counter
from dataclasses import dataclass

from corpus import SEED, Corpus
from node import PREFIX, Node

FILES = 400
PER_FILE = 20  # So that a header with thousands of macros does not supply every name.
NAME = re.compile(r"[A-Za-z_]\w{3,}")
CALL = re.compile(r"\b([A-Za-z_]\w{2,})\(")
COMMENT = re.compile(r"^[ \t]*(?:/?\*+|//+|#+|--) +([A-Za-z ,.']{30,})", re.MULTILINE)
WORD = re.compile(r"[A-Z]?[a-z]{2,}")


@dataclass(frozen=True)
class Sample:
    names: list[str]
    questions: list[str]
    most_called: list[str]


def question(text: str) -> str | None:
    words = WORD.findall(text)
    return " ".join(words[:7]).lower() if len(words) >= 3 else None


def draw(node: Node, corpus: Corpus) -> Sample:
    chance = random.Random(SEED)
    names: list[str] = []
    comments: list[str] = []
    calls: Counter[str] = Counter()

    def some(items: list[str]) -> list[str]:
        return chance.sample(items, min(PER_FILE, len(items)))

    def shuffled(items: list[str]) -> list[str]:
        distinct = sorted(set(items))
        return chance.sample(distinct, len(distinct))

    for path in corpus.sample(FILES):
        search = {"query": {"term": {"ax_path": path}}, "size": 1, "_source": ["symbols", "body"]}
        for hit in node.ask(f"/{PREFIX}-docs/_search", search)["hits"]["hits"]:
            symbols, body = hit["_source"].get("symbols") or [], hit["_source"].get("body") or ""
            names += some([symbol["name"] for symbol in symbols if NAME.fullmatch(symbol["name"])])
            comments += some(COMMENT.findall(body))
            calls.update(sorted(set(CALL.findall(body))))
    # Comments read most like questions. Names make up for a folder that has few.
    questions = [asked for text in shuffled(comments) + shuffled(names) if (asked := question(text))]
    return Sample(shuffled(names), list(dict.fromkeys(questions)), [name for name, _ in calls.most_common(200)])
