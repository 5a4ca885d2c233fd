"""What this process may use of the computer: a container's limits count, not the host's size."""

import math
import os
from functools import cache

import proclimits

_THREAD_BYTES = 400_000_000  # what a worker may hold while it reads a phone's photo


def cores() -> int:
    """How many threads can work at once."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(visible or 1, allowance() or visible or 1)


@cache
def allowance() -> int | None:
    """The threads that a container's CPU quota and memory limit leave room for, if it has any."""
    quota, memory = proclimits.get_cpu_limit(), proclimits.get_memory_budget()
    counts = [math.ceil(quota)] if quota else []
    counts += [memory.limit // _THREAD_BYTES] if memory else []
    return max(1, min(counts)) if counts else None


def memory_limit() -> int | None:
    """In bytes. None where the system does not say."""
    budget = proclimits.get_memory_budget()
    return budget.limit if budget else proclimits.get_machine_memory_bytes()
