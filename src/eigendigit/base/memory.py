"""Refusing work that cannot fit, before it allocates."""

from pathlib import Path

from eigendigit.base.errors import InputError

_ALWAYS_FITS = 2**28
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_memory(size: float, what: str) -> None:
    """Refuse `what` if its `size` in bytes exceeds the memory of this machine or container."""
    if size <= _ALWAYS_FITS:
        return
    import psutil

    limit = psutil.virtual_memory().total
    if _CONTAINER_LIMIT.exists() and (text := _CONTAINER_LIMIT.read_text().strip()).isdecimal():
        limit = min(limit, int(text))
    if size > limit:
        raise InputError(
            f"{what} would need {size / 1e9:,.1f} GB of memory, and there is {limit / 1e9:.1f} GB."
        )
