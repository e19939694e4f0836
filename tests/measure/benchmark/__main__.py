"""Measures what indexing and searching a folder cost, beside ctags, ripgrep and parsing alone.

    python3 tests/measure/benchmark FOLDER [--xerj BINARY] [--only PART,...] [--json]

    index     time, CPU by stage, heap and size of a first index, and a run with nothing changed
    queries   latency at rest, and 32 clients at once
    busy      searches and saved files during the first index, against the same at rest
    restart   heap and CPU at rest, and the time from a start to the first answer
    history   the commits behind lines, against `git blame`; FOLDER must be a Git checkout
    changes   the review of an edit of 20 files; needs a clean Git checkout and --scratch-copy
    cores     one core against two
    many      generated small files, against a tenth as many
    load      searches and writes at once: errors, heap, and writes lost in a crash

The first six share one index, and the first four are the default.
`busy` slows that index a little, so leave it out for the best time; `cores` then shares it too,
on a machine with two cores.

The bars are those for the whole Linux source. Fixed costs make a small folder miss some of them.
Needs Linux, ripgrep and universal-ctags. The scratch folder is made in TMPDIR, which should be on
a disk: files mapped from a tmpfs count as heap.
"""
import argparse
import os
import shutil
import signal
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import baselines
import changes
import history
import indexing
import load
import queries
import resting
import scaling
from busy import Load
from corpus import Corpus, scratch_copy
from node import Failure, Node
from report import Report

DEFAULT = ["index", "queries", "busy", "restart"]
SHARING = [*DEFAULT, "history", "changes"]
PARTS = [*SHARING, "cores", "many", "load"]
TOOLS = {"index": "ctags", "history": "git", "changes": "git", "cores": "taskset"}
MAX_FILES = 1_000_000


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("benchmark", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    built = Path(__file__).resolve().parents[3] / "target/release/xerj"
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--xerj", type=Path, default=built, metavar="BINARY", help="default: target/release/xerj")
    parser.add_argument("--only", type=lambda text: text.split(","), default=DEFAULT, metavar="PART,...")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--common", metavar="NAME", help="whose callers to ask for; default: the most called in a sample")
    parser.add_argument("--files", type=int, default=100_000, metavar="N", help="for `many`; default: %(default)s")
    parser.add_argument("--seconds", type=int, default=300, metavar="N", help="for `load`; default: %(default)s")
    copies = parser.add_mutually_exclusive_group()
    copies.add_argument("--scratch-copy", action="store_true", help="index a copy, so that `busy` can save a file in it")
    copies.add_argument("--hard-links", action="store_true", help="the same with hard links, which change each file's ctime")
    options = parser.parse_args()
    options.folder, options.xerj = options.folder.resolve(), options.xerj.absolute()
    if unknown := set(options.only) - set(PARTS):
        parser.error(f"no part {', '.join(sorted(unknown))}; there are {', '.join(PARTS)}")
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    if Path(tempfile.gettempdir()).resolve().is_relative_to(options.folder):
        parser.error("the scratch folder would be inside FOLDER: set TMPDIR")
    if not shutil.which(options.xerj):
        parser.error(f"no binary at {options.xerj}: run `cargo build --release`, or give --xerj")
    if not 10 <= options.files <= MAX_FILES:
        parser.error(f"--files is from 10 to {MAX_FILES}")
    if not 5 <= options.seconds <= 3600:
        parser.error("--seconds is from 5 to 3600")
    if "changes" in options.only and (options.hard_links or not options.scratch_copy):
        parser.error("`changes` edits files, so it needs --scratch-copy")
    for tool in ["rg", *(TOOLS[part] for part in options.only if part in TOOLS)]:
        if not shutil.which(tool):
            parser.error(f"{tool} is not installed")
    return options


def on_one_index(options: argparse.Namespace, corpus: Corpus, scratch: Path, report: Report) -> indexing.Run:
    parts = options.only
    others = baselines.measure(corpus, options.xerj, scratch) if "index" in parts else None
    with Node(options.xerj, scratch) as node:
        busy = Load(node, corpus, scratch) if "busy" in parts else None
        flags = ["--watch"] if (busy or "changes" in parts) and corpus.is_scratch else []
        with busy.while_indexing() if busy else nullcontext():
            first = indexing.run(node, corpus.folder, *flags)
        if others:
            indexing.measure(node, corpus, first, others, report)
        if busy:
            busy.compare_with_rest(report)
        if "queries" in parts:
            queries.measure(node, corpus, options.common, report)
        if "restart" in parts:
            resting.measure(node, corpus, report)
        if "history" in parts:
            history.measure(node, corpus, report)
        if "changes" in parts:
            changes.measure(node, corpus, report)
    return first


def measure(options: argparse.Namespace, scratch: Path, report: Report) -> None:
    parts, folder = options.only, options.folder
    is_scratch = options.scratch_copy or options.hard_links
    if parts != ["many"]:
        corpus = Corpus.of(scratch_copy(folder, scratch, options.hard_links) if is_scratch else folder, is_scratch)
        report.begin("folder")
        report.add("files", len(corpus.files))
        report.add("source", corpus.megabytes, "MB")
        report.add("cores", len(os.sched_getaffinity(0)))
        baselines.ripgrep_ms(corpus, ["warm the page cache"])
        first = on_one_index(options, corpus, scratch, report) if set(parts) & set(SHARING) else None
        if "cores" in parts:
            scaling.cores(options.xerj, corpus.folder, scratch, None if "busy" in parts else first, report)
        if "load" in parts:
            load.measure(options.xerj, corpus.folder, options.seconds, scratch, report)
    if "many" in parts:
        scaling.many(options.xerj, options.files, scratch, report)


def main() -> None:
    options = arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    report = Report(options.json)
    try:
        with tempfile.TemporaryDirectory(prefix="xerj-benchmark-") as scratch:
            measure(options, Path(scratch), report)
    except (Failure, OSError) as failure:
        sys.exit(f"benchmark: {failure}")
    finally:
        report.finish()


main()
