"""The least accuracy that CI accepts, on a fixed sample of each development half."""

import json
from collections.abc import Mapping
from pathlib import Path

from benchmarks.gate.measure import outcomes
from benchmarks.gate.scoring import Score, score

FILE = Path(__file__).with_name("floors.json")
SAMPLE = 500  # pictures of a set, at most: all sets together take about half a CPU-minute
SLACK = 1  # fields by which a count may miss its floor, as processors round differently

# How many right `ok` fields one wrong one cancels. A reader may thus flag 20 more good fields for
# each error that it stops passing, but it cannot meet the other floors by flagging everything.
WRONG_OK_COST = 20

Floor = Mapping[str, int]
_AT_LEAST = ("right", "net_ok")
_AT_MOST = ("wrong_ok", "missed", "invented")


def load() -> dict[str, Floor]:
    return json.loads(FILE.read_text())


def measure(name: str) -> Floor:
    """The floor that the bundled reader just meets."""
    return floor_of(score(outcomes(name, "development", SAMPLE)))


def floor_of(total: Score) -> Floor:
    counts = total._asdict()
    counts["net_ok"] = total.ok - total.wrong_ok - WRONG_OK_COST * total.wrong_ok
    return {key: counts[key] for key in ("fields", *_AT_LEAST, *_AT_MOST)}


def shortfalls(reached: Floor, floor: Floor, slack: int = 0) -> list[str]:
    """The counts in which `reached` is worse than `floor`, by more than `slack` fields."""
    if reached["fields"] != floor["fields"]:
        return [f"fields: {reached['fields']}, but the floor is for {floor['fields']}"]
    # A wrong `ok` field that the slack lets pass is not charged to the net count either.
    forgiven = min(max(reached["wrong_ok"] - floor["wrong_ok"], 0), slack)
    counts = {**reached, "net_ok": reached["net_ok"] + WRONG_OK_COST * forgiven}
    worse = [key for key in _AT_LEAST if counts[key] < floor[key] - slack]
    worse += [key for key in _AT_MOST if counts[key] > floor[key] + slack]
    return [f"{key}: {reached[key]}, but the floor is {floor[key]}" for key in worse]


def tightened(floor: Floor, reached: Floor) -> Floor:
    """The stricter of the two in every count."""
    return {
        **floor,
        **{key: max(floor[key], reached[key]) for key in _AT_LEAST},
        **{key: min(floor[key], reached[key]) for key in _AT_MOST},
    }


def raise_floor(name: str) -> list[str]:
    """Tighten a set's stored floor, or give the shortfalls and leave it as it is."""
    floors, reached = load(), measure(name)
    floor = floors.get(name, reached)
    if not (short := shortfalls(reached, floor, SLACK)):
        floors[name] = tightened(floor, reached)
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in floors.items())
        FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return short
