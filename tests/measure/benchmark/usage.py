"""Heap and CPU time of a node's processes, from /proc."""
import os
from collections import defaultdict
from contextlib import suppress

Seconds = dict[str, float]
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
# By how the name of a thread begins. The kernel keeps 15 bytes of it.
THREADS = {"thrd-tantivy": "tantivy", "merge_thread": "merges"}


def read(path: str) -> str:
    """Empty for a process or a thread that has ended."""
    with suppress(OSError), open(f"/proc/{path}", "rb", buffering=0) as file:
        return file.read().decode(errors="replace")
    return ""


def threads(pid: int) -> list[str]:
    with suppress(OSError):
        return [f"{pid}/task/{thread}" for thread in os.listdir(f"/proc/{pid}/task")]
    return []


def family(pid: int) -> list[int]:
    found = [pid]
    for parent in found:
        found += [int(child) for thread in threads(parent) for child in read(f"{thread}/children").split()]
    return found


def heap_mb(pids: list[int]) -> float:
    """Memory that the kernel cannot drop, so without mapped index files."""
    lines = (line for pid in pids for line in read(f"{pid}/status").splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith(("RssAnon", "RssShmem"))) / 1000


def name_and_cpu(task: str) -> tuple[str, float] | None:
    head, _, tail = read(f"{task}/stat").rpartition(")")
    if not head:
        return None
    user, system = tail.split()[11:13]
    return head.partition("(")[2], (int(user) + int(system)) / TICKS_PER_SECOND


def stage_of(pid: int) -> str:
    words = read(f"{pid}/cmdline").split("\0")
    return words[words.index("__stage") + 1] if "__stage" in words else "supervisor"


class Meter:
    """Counts from when it is made. What a thread uses after its last sample goes to its process alone."""

    def __init__(self, node_pid: int) -> None:
        self.node_pid = node_pid
        self.peak_mb = 0.0
        self._samples = 0
        self._stages: dict[int, str] = {}
        self._processes: dict[int, float] = {}
        self._threads: dict[str, tuple[str, float]] = {}
        self._before: tuple[Seconds, Seconds] = {}, {}
        self.sample()
        self._before = self.cpu_by_stage(), self.cpu_by_indexer_thread()

    def sample(self, client_pid: int | None = None) -> None:
        if self._samples % 10 == 0:  # Finding the processes costs more than all the rest.
            self._pids = family(self.node_pid)
            for pid in self._pids:
                # A process that has just been forked, or has ended, does not show its stage.
                if self._stages.get(pid, "supervisor") == "supervisor":
                    self._stages[pid] = stage_of(pid)
        self._samples += 1
        pids = self._pids
        if client_pid:
            self._stages[client_pid] = "command"
            pids = [*pids, client_pid]
        self.peak_mb = max(self.peak_mb, heap_mb(pids))
        for pid in pids:
            for thread in threads(pid) if self._stages[pid] == "indexer" else []:
                if seen := name_and_cpu(thread):
                    self._threads[thread] = seen
            if seen := name_and_cpu(str(pid)):
                self._processes[pid] = seen[1]

    def cpu_by_stage(self) -> Seconds:
        return self._summed([(self._stages[pid], cpu) for pid, cpu in self._processes.items()], self._before[0])

    def cpu_by_indexer_thread(self) -> Seconds:
        used = [(job, cpu) for name, cpu in self._threads.values() for start, job in THREADS.items() if name.startswith(start)]
        return self._summed(used, self._before[1])

    @staticmethod
    def _summed(used: list[tuple[str, float]], before: Seconds) -> Seconds:
        total: Seconds = defaultdict(float)
        for name, cpu in used:
            total[name] += cpu
        return {name: round(cpu - before.get(name, 0), 2) for name, cpu in total.items()}
