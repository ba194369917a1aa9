"""Peak memory of one job, in a process of its own so that nothing else counts."""

import multiprocessing
import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def peak_megabytes(job: Callable[..., object], *arguments: object) -> float:
    """The child's peak resident memory, with the interpreter and its imports."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, job, arguments).result()


def _measured(job: Callable[..., object], arguments: tuple[object, ...]) -> float:
    job(*arguments)
    if sys.platform == "linux":  # where ru_maxrss starts from the parent's peak
        status = Path("/proc/self/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # bytes on macOS
