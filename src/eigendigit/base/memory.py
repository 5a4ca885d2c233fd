"""Refusing work that cannot fit, before it allocates."""

from eigendigit.base.errors import InputError
from eigendigit.base.host import memory_limit

_ALWAYS_FITS = 2**28


def require_memory(size: float, what: str) -> None:
    """Refuse `what` if its `size` in bytes exceeds the memory of this machine or container."""
    if shortage := memory_shortage(size):
        raise InputError(f"{what} {shortage}.")


def memory_shortage(size: float) -> str | None:
    """If `size` bytes cannot fit, a sentence that says so, without its subject."""
    if size <= _ALWAYS_FITS or not (limit := memory_limit()) or size <= limit:
        return None
    return f"would need {size / 1e9:,.1f} GB of memory, and there is {limit / 1e9:.1f} GB"
