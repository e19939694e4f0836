"""Work that is repeated while something else is measured."""
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def repeating(step: Callable[[], object], pause: float) -> Iterator[None]:
    """Repeats `step` in a thread until the block ends. What it raises is raised then."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(pause):
            step()

    with ThreadPoolExecutor(1) as pool:
        thread = pool.submit(repeat)
        try:
            yield
        finally:
            ended.set()
        thread.result()
