#!/usr/bin/env python3
"""Measures the neural embedder against sentence-transformers, and its speed.

    tests/measure/sentence_vectors.py BINARY [--speed]      needs sentence-transformers and curl

No route gives vectors out, so this starts a node and calls its embedder process as the other stages
do. It fails if a cosine is under 0.99. --speed measures passages a second and a query's time instead.
"""
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SENTENCES = [
    "How are retries scheduled?",
    "After a crash the node replays its journal.",
    "The quick brown fox jumps over the lazy dog",
    "I can't believe it's 3:45 p.m. already -- isn't it?!",
    "SHOUTING IN CAPITALS",
    "a",
    "",
    " \t\n ",
    "3.14159 1,000,000 0xDEADBEEF 2024-02-29T12:00:00Z",
    "https://example.com/a/b?c=d&e=f#g user@example.com",
    "pneumonoultramicroscopicsilicovolcanoconiosis",
    "before " + "x" * 150 + " after",
    "fn main() { let x: Vec<u8> = Vec::with_capacity(16); }",
    "def parse_args(self, *args, **kwargs):\n\treturn self._parser(args)",
    "static int __init e1000_probe(struct pci_dev *pdev)",
    "SELECT id, COUNT(*) FROM users WHERE age >= 21 GROUP BY id;",
    '<div class="btn btn-primary" onClick={() => setOpen(!open)}>',
    "getHTTPResponseCode XMLHttpRequest snake_case_name",
    '{"key": [1, 2, null], "nested": {"a": true}}',
    "[CLS] is literal here, as are [SEP] and [MASK], but not [cls]",
    "Le café était très élégant, à côté de l'hôtel.",
    "Über die Straße gehen größere Mädchen",
    "El niño comió piña en São Paulo",
    "Zażółć gęślą jaźń, İstanbul'da ılık",
    "cafe\u0301 with a combining accent",
    "Tiếng Việt có nhiều dấu",
    "Быстрая коричневая лиса прыгает, ёж",
    "ΟΔΥΣΣΕΥΣ και η θάλασσα",
    "مرحبا بالعالم",
    "שָׁלוֹם עולם",
    "नमस्ते दुनिया",
    "สวัสดีชาวโลก",
    "全文搜索引擎可以快速找到文件。",
    "東京でラーメンを食べました。がぎぐ",
    "안녕하세요 세계",
    "mixed中文and日本語in one word",
    "Ｆｕｌｌｗｉｄｔｈ，ﬁ ligature ½ ™",
    "emoji 🎉 and word🎉glued 👩‍👩‍👧",
    "zero\u200bwidth soft\u00adhyphen null\x00byte \ufffd form\x0cfeed no\u00a0break",
    "“Curly quotes” — dashes… «guillemets» ± € ∑ ≠",
]


def source_passages(count, size):
    """Evenly spread over this project's own source."""
    folders = ["gateway", "indexer", "walker"]
    files = sorted(file for folder in folders for file in (ROOT / folder).rglob("*.rs"))
    text = "".join(file.read_text() for file in files)
    return [text[start : start + size] for start in range(0, len(text), len(text) // count)][:count]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def fields(message):
    """The values of a protobuf message whose fields all have a length."""
    position = 0
    while position < len(message):
        length = shift = 0
        while True:
            position += 1
            length |= (message[position] & 127) << shift
            shift += 7
            if message[position] < 128:
                break
        yield message[position + 1 : position + 1 + length]
        position += 1 + length


def embed(data, texts, is_query=False):
    encoded = [text.encode() for text in texts]
    request = b"".join(b"\n" + varint(len(text)) + text for text in encoded) + b"\x10\x01" * is_query
    curl = ["curl", "-sS", "--http2-prior-knowledge", "--unix-socket", "run/embedder.sock", "-D/dev/stderr"]
    curl += ["-H", "content-type: application/grpc", "--data-binary", "@-", "http://localhost/xerj.Embedding/Embed"]
    frame = struct.pack(">BI", 0, len(request)) + request
    reply = subprocess.run(curl, input=frame, cwd=data, capture_output=True)
    packed = [next(fields(vector)) for vector in fields(reply.stdout[5:])]
    assert len(packed) == len(texts), reply.stderr.decode()
    return [struct.unpack(f"<{len(values) // 4}f", values) for values in packed]


def compare(data):
    from sentence_transformers import SentenceTransformer

    texts = SENTENCES + source_passages(6, 300) + source_passages(3, 3000)
    texts += [(ROOT / "ARCHITECTURE.md").read_text(), "搜索引擎" * 100]
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    theirs = model.encode(texts, normalize_embeddings=True)
    cosines = [float(their @ ours) for their, ours in zip(theirs, embed(data, texts))]
    for cosine, text in sorted(zip(cosines, texts))[:3]:
        print(f"{cosine:.6f}  {text[:60]!r}")
    print(f"{len(texts)} texts: least cosine {min(cosines):.6f}, mean {statistics.mean(cosines):.6f}")
    return min(cosines) >= 0.99


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def speed(data):
    def query_ms():
        times = [seconds(lambda: embed(data, SENTENCES[:1], True)) for _ in range(21)]
        return f"{statistics.median(times) * 1000:.0f} ms"

    embed(data, ["load"])
    for count, size in [(512, 100), (256, 400), (128, 3000)]:
        texts = source_passages(count, size)
        print(f"passages of {size} characters: {count / seconds(lambda: embed(data, texts)):.0f} a second")
    print("a query, with curl's start:", query_ms())
    busy = threading.Thread(target=embed, args=(data, texts))
    busy.start()
    print("the same beside passages:", query_ms())
    busy.join()
    return True


def main():
    with tempfile.TemporaryDirectory() as data:
        node = subprocess.Popen([sys.argv[1], "-k", "-d", data, "--port", "0", "--embed-mode", "neural"])
        try:
            while not Path(data, "run/embedder.sock").exists():
                assert node.poll() is None, "the node ended"
                time.sleep(0.05)
            return speed(data) if "--speed" in sys.argv else compare(data)
        finally:
            node.terminate()
            node.wait()


sys.exit(0 if main() else 1)
