"""The folder that is measured."""
import os
import random
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from node import Failure

SEED = 1
MAX_PARSE_BYTES = 2 * 1024 * 1024


@dataclass(frozen=True)
class Corpus:
    folder: Path
    is_scratch: bool  # Only then may a file be saved in it.
    files: list[str]  # Those that ripgrep searches, relative to the folder.
    megabytes: float

    @staticmethod
    def of(folder: Path, is_scratch: bool) -> "Corpus":
        listed = subprocess.run(["rg", "--no-config", "--files", "--null"], cwd=folder, stdout=subprocess.PIPE).stdout
        files = sorted(os.fsdecode(path) for path in listed.split(b"\0") if path)
        if not files:
            raise Failure(f"{folder} has no files")
        return Corpus(folder, is_scratch, files, sum(os.path.getsize(folder / path) for path in files) / 1e6)

    def sample(self, count: int) -> list[str]:
        """Files that are small enough to be parsed: the same ones every time."""
        chosen = random.Random(SEED).sample(self.files, min(count, len(self.files)))
        return [path for path in chosen if path.isprintable() and os.path.getsize(self.folder / path) <= MAX_PARSE_BYTES]


def scratch_copy(folder: Path, scratch: Path, hard_links: bool) -> Path:
    copy = scratch / "copy"
    try:
        shutil.copytree(folder, copy, symlinks=True, copy_function=os.link if hard_links else shutil.copy2)
    except shutil.Error as errors:
        raise Failure(f"cannot copy the folder: {errors.args[0][0][2]}") from None
    os.sync()  # Or the copy would be written out during the index.
    return copy
