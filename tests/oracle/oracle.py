"""Sends the same requests to xerj and to OpenSearch, and reports where the replies differ.

A topic is a file compare_TOPIC.py beside this one:

    from oracle import main

    def prepare(pair, dice):
        pair.load("books", {"properties": {"n": {"type": "long"}}}, [{"n": n} for n in range(9)])

    def case(pair, dice):
        body = {"query": {"range": {"n": {"gte": dice.randint(0, 9)}}}, "sort": ["n"]}
        pair.compare("POST", "/books/_search", body, pick=["hits.total", "hits.hits.*._id"])

    if __name__ == "__main__":
        main(case, prepare, count=200)

`prepare` draws from the seed alone and each case from the seed and its number, so `--seed S --case N`
repeats one difference. Indices that a topic made are deleted after it, unless `--keep` is given.
"""

import argparse
import contextlib
import http.client
import json
import math
import random
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

HERE = Path(__file__).resolve().parent
# Scores are 32-bit floats, which the servers may sum in different orders.
TOLERANCE = 1e-5
# The first start of OpenSearch also installs it.
START_SECONDS = 900
# Keys of a reply that two right answers need not share.
INCIDENTAL = ("took", "_xerj", "_savings")
ABSENT = "<absent>"


class Server:
    """One server on a loopback port."""

    def __init__(self, port):
        self.port = port

    def call(self, method, path, body=None):
        """Returns the status and the reply, parsed if it is JSON. A list is sent as NDJSON, a string as it is."""
        media_type = "application/x-ndjson" if isinstance(body, list) else "application/json"
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            headers = {} if body is None else {"Content-Type": media_type}
            connection.request(method, path, None if body is None else as_text(body).encode(), headers)
            response = connection.getresponse()
            text = response.read().decode()
        is_json = text and "json" in response.getheader("Content-Type", "")
        return response.status, json.loads(text) if is_json else text

    def ok(self, method, path, body=None):
        """The reply to a request that must succeed, in each of its items too."""
        status, reply = self.call(method, path, body)
        if status >= 300 or (isinstance(reply, dict) and reply.get("errors")):
            raise RuntimeError(f"port {self.port}: {method} {path}: {status} {json.dumps(reply)[:2000]}")
        return reply


class Pair:
    """Both servers, and the differences found so far."""

    def __init__(self, xerj, opensearch):
        self.xerj, self.opensearch = xerj, opensearch
        self.label = ""
        self.compared = self.refused = self.differences = 0

    def both(self, method, path, body=None):
        """A request that must succeed on both. Returns xerj's reply and OpenSearch's."""
        return self.xerj.ok(method, path, body), self.opensearch.ok(method, path, body)

    def load(self, index, mappings, documents, batches=1):
        """Makes an index afresh. Ids are positions unless `documents` is a dict. Each batch is refreshed."""
        for server in (self.xerj, self.opensearch):
            server.call("DELETE", f"/{index}")
        self.both("PUT", f"/{index}", {"settings": {"number_of_replicas": 0}, "mappings": mappings})
        entries = list(documents.items() if isinstance(documents, dict) else enumerate(documents))
        size = max(1, math.ceil(len(entries) / batches))
        for start in range(0, len(entries), size):
            actions = (({"index": {"_id": str(key)}}, source) for key, source in entries[start : start + size])
            self.both("POST", f"/{index}/_bulk?refresh=true", [line for action in actions for line in action])

    def compare(self, method, path, body=None, *, pick=None, view=None, error_type=True, tolerance=TOLERANCE):
        """Sends one request to both, and returns whether they agree.

        Of refusals, the status and (with `error_type`) `error.type` count. Of answers, the status and
        `view(reply)`, or the dotted paths in `pick` (`*` is each item), or else all but the incidental.
        """

        def essence(status, reply):
            if isinstance(reply, dict) and "error" in reply:
                error = reply["error"]
                return {"status": status, "type": error["type"] if error_type and isinstance(error, dict) else None}
            if view:
                reply = view(reply)
            elif pick:
                reply = {dotted: at(reply, dotted) for dotted in pick}
            elif isinstance(reply, dict):
                reply = {key: value for key, value in reply.items() if key not in INCIDENTAL}
            return {"status": status, "reply": reply}

        answers = self.xerj.call(method, path, body), self.opensearch.call(method, path, body)
        self.compared += 1
        self.refused += answers[1][0] >= 400
        found = list(differences(essence(*answers[0]), essence(*answers[1]), tolerance))
        if found:
            refusals = [reply["error"] for _, reply in answers if isinstance(reply, dict) and "error" in reply]
            self.report(f"{method} {path} {'' if body is None else as_text(body)}", found[:5] + list(map(brief, refusals)))
        return not found

    def report(self, request, lines):
        """Counts and prints one difference; for a topic that compares in its own way."""
        self.differences += 1
        print(f"DIFFERENT {self.label}\n  {request}", *lines, sep="\n    ", flush=True)


def as_text(body):
    if isinstance(body, list):
        return "".join(as_text(line) + "\n" for line in body)
    return body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)


def brief(value):
    return json.dumps(value, ensure_ascii=False)[:400]


def at(value, dotted):
    """The value at a path such as `hits.hits.*._id`."""
    if not dotted:
        return value
    step, _, rest = dotted.partition(".")
    if step == "*" and isinstance(value, (dict, list)):
        return [at(item, rest) for item in (value.values() if isinstance(value, dict) else value)]
    return at(value[step], rest) if isinstance(value, dict) and step in value else ABSENT


def differences(ours, theirs, tolerance=TOLERANCE, path=""):
    """Describes each place where two JSON values differ. Only floats have a tolerance."""
    kinds = {type(ours), type(theirs)}
    if kinds == {dict}:
        for key in {**theirs, **ours}:
            yield from differences(ours.get(key, ABSENT), theirs.get(key, ABSENT), tolerance, f"{path}/{key}")
    elif kinds == {list} and len(ours) == len(theirs):
        for position, (our, their) in enumerate(zip(ours, theirs)):
            yield from differences(our, their, tolerance, f"{path}/{position}")
    elif kinds in ({float}, {float, int}) and math.isclose(ours, theirs, rel_tol=tolerance, abs_tol=1e-9):
        return
    elif len(kinds) > 1 or ours != theirs:
        yield f"{path}: xerj {brief(ours)}, OpenSearch {brief(theirs)}"


@contextlib.contextmanager
def started(command):
    """Runs `command(port, folder)` until the block ends."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        server = Server(probe.getsockname()[1])
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command(str(server.port), folder), stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_healthy(server):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{process.args[0]} did not start:\n{log.read()[-4000:]}")
                time.sleep(0.1)
            yield server
        finally:
            process.terminate()
            process.wait()


def is_healthy(server):
    try:
        status, health = server.call("GET", "/_cluster/health")
    except (OSError, http.client.HTTPException):
        return False
    return status == 200 and health["status"] == "green"


def xerj(binary_or_port):
    """A context that gives a node: the one on a port, or a new one."""
    if binary_or_port.isdigit():
        return contextlib.nullcontext(Server(int(binary_or_port)))
    return started(lambda port, folder: [binary_or_port, "--insecure", "--port", port, "--data-dir", f"{folder}/data"])


def opensearch(port):
    """A context that gives OpenSearch: the one on a port, or a new one."""
    if port:
        return contextlib.nullcontext(Server(port))
    return started(lambda port, _: [HERE / "opensearch", port])


@contextlib.contextmanager
def cleaned_up(server):
    """Deletes the indices that the block made."""

    def indices():
        status, listing = server.call("GET", "/_alias?expand_wildcards=all")
        return set(listing if status == 200 else ())

    before = indices()
    try:
        yield
    finally:
        for index in indices() - before:
            server.call("DELETE", "/" + quote(index, safe=""))


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--xerj", required=True, metavar="BINARY|PORT", help="a binary to start, or the port of a node without keys")
    parser.add_argument("--opensearch", type=int, metavar="PORT", help="a running OpenSearch; without it, one is started")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, help="how many cases")
    return parser


def main(case, prepare=None, count=200):
    """Runs `prepare(pair, dice)` once and `case(pair, dice)` `count` times, and exits with 1 on any difference."""
    parser = argument_parser(sys.modules["__main__"].__doc__)
    parser.add_argument("--case", type=int, help="run only this case")
    parser.add_argument("--keep", action="store_true", help="leave the indices on the servers")
    options = parser.parse_args()
    topic = Path(sys.argv[0]).name
    with contextlib.ExitStack() as stack:
        pair = Pair(stack.enter_context(xerj(options.xerj)), stack.enter_context(opensearch(options.opensearch)))
        if not options.keep:
            stack.enter_context(cleaned_up(pair.xerj))
            stack.enter_context(cleaned_up(pair.opensearch))
        began = time.monotonic()
        if prepare:
            pair.label = f"{topic} --seed {options.seed}"
            prepare(pair, random.Random(options.seed))
        for number in range(options.count or count) if options.case is None else [options.case]:
            pair.label = f"{topic} --seed {options.seed} --case {number}"
            case(pair, random.Random(f"{options.seed}/{number}"))
    print(
        f"{topic} --seed {options.seed}: {pair.differences} differences in {pair.compared} requests"
        f" ({pair.refused} refused by OpenSearch), {time.monotonic() - began:.0f} s"
    )
    sys.exit(pair.differences > 0)
