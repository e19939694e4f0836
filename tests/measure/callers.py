#!/usr/bin/env python3
"""Measures `references` callers against an independent resolver.

    tests/measure/callers.py python FOLDER BINARY [-v]        needs jedi
    tests/measure/callers.py typescript FOLDER BINARY [-v]    needs node, and typescript in NODE_PATH

The resolver says where the callee of each call is defined. xerj is then asked for the callers of
each function and class in the folder. -v lists the disagreements.
"""
import ast
import json
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter, defaultdict
from pathlib import Path


def python_calls(folder):
    """Yields path, line, name, and the definitions that jedi finds: (path, line, name) each."""
    import jedi

    project = jedi.Project(folder, added_sys_path=[str(folder / "src"), str(folder.parent)])
    for file in sorted(folder.rglob("*.py")):
        script = jedi.Script(path=file, project=project, environment=jedi.InterpreterEnvironment())
        lines = file.read_bytes().splitlines()
        for node in ast.walk(ast.parse(file.read_bytes())):
            callees = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
            for callee in callees:
                name = getattr(callee, "attr", None) or getattr(callee, "id", None)
                if not name:
                    continue
                column = len(lines[callee.end_lineno - 1][: callee.end_col_offset].decode()) - 1
                try:
                    found = script.goto(callee.end_lineno, column, follow_imports=True)
                except Exception:  # jedi fails on some code, which is then not judged.
                    found = []
                places = [(relative(it.module_path, folder), it.line, it.name) for it in found]
                yield relative(file, folder), callee.end_lineno, name, places


def typescript_calls(folder):
    script = Path(__file__).with_name("typescript_calls.js")
    return json.loads(subprocess.run(["node", script, folder], check=True, stdout=subprocess.PIPE).stdout)


def relative(path, folder):
    return str(path.relative_to(folder)) if path and path.is_relative_to(folder) else "(outside)"


def ask(url, route, **body):
    request = urllib.request.Request(f"{url}/measured-*/{route}", json.dumps(body).encode(), {"content-type": "application/json"})
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)


def measure(url, calls, verbose):
    callers, on_line = defaultdict(set), defaultdict(list)
    for path, line, name, places in calls:
        on_line[path, line].append((name, {tuple(place) for place in places}))
        for place in places:
            callers[tuple(place)].add((path, line))
    counts = Counter()
    files = {path for path, _ in on_line}
    documents = ask(url, "_search", size=10000, _source=["symbols"])["hits"]["hits"]
    defined = {symbol["name"] for it in documents for symbol in it["_source"].get("symbols", [])}

    def note(kind, *details):
        counts[kind] += 1
        if verbose and kind in ("wrong", "missed", "not judged"):
            print(kind, *details)

    for name in sorted({name for path, _, name in callers if path != "(outside)"} & defined):
        # Overloads have one qualified name, and are one definition here.
        groups = defaultdict(set)
        for hit in ask(url, "_def", name=name, limit=10000)["hits"]:
            if hit["name"] == name and hit["kind"] in ("function", "class", "prototype"):
                qualified = ".".join(filter(None, [hit.get("container"), name]))
                groups[hit["path"], qualified].add((hit["path"], hit["line"], name))
        for (path, qualified), places in groups.items():
            reply = ask(url, "_references", name=qualified, path=path, relation="callers", limit=10000)
            # A bare name also means the members of that name in its file, which cannot be judged apart.
            if reply["definition_count"] != len(places) or name in ("__init__", "constructor"):
                continue
            true = set().union(*(callers.get(place, ()) for place in places))
            hits = {(hit["path"], hit["line"]): hit for hit in reply["hits"]}
            for site in true:
                note(hits[site]["resolution"] if site in hits else "missed", path, qualified, site)
            for site, hit in hits.items():
                if hit["resolution"] == "resolved" and site not in true and site[0] in files:
                    others = [found for called, found in on_line[site] if called == name]
                    note("wrong" if others and all(others) else "not judged", path, qualified, site, hit["text"].strip()[:80], others)
    right, total = counts["resolved"], counts["resolved"] + counts["by_name"] + counts["missed"]
    print(f"precision {right / (right + counts['wrong']):.4f} ({counts['wrong']} wrong, {counts['not judged']} not judged); "
          f"of {total} true callers {right / total:.3f} resolved, {counts['by_name']} by name, {counts['missed']} missed")


def main():
    language, folder, binary = sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3]
    calls = list({"python": python_calls, "typescript": typescript_calls}[language](folder))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as data:
        node = subprocess.Popen([binary, "-k", "-d", data, "--port", str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            while subprocess.run([binary, "status", "--url", url], capture_output=True).returncode and node.poll() is None:
                time.sleep(0.2)
            subprocess.run([binary, "autoindex", folder, "--url", url, "--prefix", "measured", "--quiet"])
            measure(url, calls, "-v" in sys.argv)
        finally:
            node.terminate()
            node.wait()


if __name__ == "__main__":
    main()
