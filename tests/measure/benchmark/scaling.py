"""The parts `cores` and `many`: how the cost changes with the cores, and with the files."""
import os
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import indexing
from corpus import SEED
from node import Failure, Node
from report import Report

FILES_PER_FOLDER = 500
ASKED = 11
WORDS = "account batch cache device entry frame group handle index journal key limit message node order page queue".split()


def first_index(binary: Path, folder: Path, scratch: Path, cores: Sequence[int] = ()) -> indexing.Run:
    with Node(binary, scratch, cores) as node:
        return indexing.run(node, folder)


def cores(binary: Path, folder: Path, scratch: Path, on_all: indexing.Run | None, report: Report) -> None:
    """`on_all` is an undisturbed first index on every core, if there has been one."""
    report.begin("cores")
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < 2:
        report.add("two cores to one", None, at_least=1.8, note="there is only one")
        return
    two = on_all if on_all and len(allowed) == 2 else first_index(binary, folder, scratch, allowed[:2])
    one = first_index(binary, folder, scratch, allowed[:1])
    for name, run in ("one core", one), ("two cores", two):
        report.add(name, run.seconds, "s", cpu_s=sum(run.meter.cpu_by_stage().values()), heap_mb=run.meter.peak_mb)
    report.add("two cores to one", one.seconds / two.seconds, "x as fast", at_least=1.8)


def generate(folder: Path, numbers: range) -> None:
    """Source files of about 200 bytes, each with names of its own and a call into another."""
    chance = random.Random(SEED + numbers.start)
    for number in numbers:
        group = number // FILES_PER_FOLDER
        parent = folder / f"area{group // 50}" / f"group{group}"
        if number % FILES_PER_FOLDER == 0:
            parent.mkdir(parents=True)
        comment, other = " ".join(chance.choices(WORDS, k=10)), chance.randrange(number + 1)
        (parent / f"unit{number}.c").write_text(
            f"/* {comment} */\n#define LIMIT_{number} {other}\n\n"
            f"int step_{number}(int value)\n{{\n\treturn step_{other}(value) + LIMIT_{number};\n}}\n")
    os.sync()  # Or they would be written out during the index.


def many(binary: Path, files: int, scratch: Path, report: Report) -> None:
    report.begin("many")
    folder, runs = scratch / "many", []
    for numbers in range(files // 10), range(files // 10, files):
        generate(folder, numbers)
        with Node(binary, scratch) as node:
            run = indexing.run(node, folder)
            finds = [node.timed("_find", {"query": " ".join(WORDS[start:start + 3])})[0] for start in range(ASKED)]
            maps = [node.timed("_map", {"max_tokens": 600 + step})[0] for step in range(ASKED)]
        if run.files != numbers.stop:
            raise Failure(f"{run.files} of {numbers.stop} generated files were indexed")
        report.add(f"{run.files} files", run.seconds, "s", files_per_s=run.files / run.seconds, heap_mb=run.meter.peak_mb)
        for name, times in ("find", finds), ("map", maps):
            report.add(f"{name} in {run.files} files", median(times), "ms", at_most=100, first_ms=times[0])
        runs.append(run)
    few, full = runs
    growth = full.files / few.files
    report.add("growth of time", full.seconds / few.seconds, "x", at_most=1.1 * growth)
    report.add("growth of heap", full.meter.peak_mb / few.meter.peak_mb, "x", at_most=growth)
