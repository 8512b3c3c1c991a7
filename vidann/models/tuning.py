"""A search for the best setting of a few knobs, each of which has a short ladder of values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

# A step must gain this share of the measure. Smaller gains are noise, and the defaults are a better guess than noise.
MIN_GAIN = 0.008
_MAX_ROUNDS = 3

Setting = dict[str, float]


@dataclass(frozen=True, slots=True)
class Knob:
    default: float
    ladder: tuple[float, ...]


def defaults(knobs: Mapping[str, Knob]) -> Setting:
    return {name: knob.default for name, knob in knobs.items()}


def tune(knobs: Mapping[str, Knob], measure: Callable[[Setting], float]) -> Setting:
    """Turns one knob at a time: over its whole ladder in the first round, and a rung either way after that."""
    measured: dict[tuple[float, ...], float] = {}

    def value(setting: Setting) -> float:
        key = tuple(setting.values())
        if key not in measured:
            measured[key] = measure(setting)
        return measured[key]

    best = defaults(knobs)
    for round_ in range(_MAX_ROUNDS):
        before = best
        for name, knob in knobs.items():
            rung = knob.ladder.index(best[name])
            rungs = knob.ladder[max(rung - 1, 0) : rung + 2] if round_ else knob.ladder
            rival = max(({**best, name: one} for one in rungs), key=value)
            if value(rival) > value(best) * (1 + MIN_GAIN):
                best = rival
        if best == before:
            break
    return best
