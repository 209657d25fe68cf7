"""Seeded series of daily counts, with incidents whose days are known."""

import math
import random
from dataclasses import dataclass

DAYS = 200
#: No incident comes before this day, and no day before it is scored.
QUIET_DAYS = 35
#: The days of a level shift that count as the incident.
SHIFT_DAYS = 30


@dataclass(frozen=True)
class Incident:
    kind: str
    days: range


@dataclass(frozen=True)
class Series:
    counts: list[int]
    incidents: list[Incident]


def poisson(chance: random.Random, mean: float) -> int:
    if mean > 60:
        return max(0, round(chance.gauss(mean, math.sqrt(mean))))
    count, time = 0, chance.expovariate(1)
    while time < mean:
        count, time = count + 1, time + chance.expovariate(1)
    return count


def healthy_means(chance: random.Random) -> list[float]:
    """A quarter have small counts, half a trend, half a weekly season, and a third a drift."""
    level = chance.uniform(2, 20) if chance.random() < 0.25 else chance.uniform(100, 1500)
    growth = chance.uniform(-0.004, 0.008) if chance.random() < 0.5 else 0
    week = [1.0] * 7
    if chance.random() < 0.5:
        weekend = chance.uniform(0.3, 0.85)
        week = [chance.uniform(0.92, 1.08) * (weekend if day > 4 else 1) for day in range(7)]
    wander = chance.uniform(0.005, 0.02) if chance.random() < 1 / 3 else 0
    noise, means = chance.uniform(0.01, 0.08), []
    for day in range(DAYS):
        level *= math.exp(growth + chance.gauss(0, wander))
        means.append(level * week[day % 7] * math.exp(chance.gauss(0, noise)))
    return means


def generate(seed: int) -> Series:
    chance = random.Random(seed)
    means, incidents = healthy_means(chance), []
    day = QUIET_DAYS + chance.randrange(30)
    while day < DAYS - 5:
        kind = chance.choices(["spike", "drop", "outage", "level shift"], [3, 3, 2, 1])[0]
        length, factor = {
            "spike": (1, chance.uniform(1.4, 3)),
            "drop": (1, chance.uniform(0.2, 0.7)),
            "outage": (chance.randint(2, 25), 0.0),
            "level shift": (
                SHIFT_DAYS,
                chance.choice([chance.uniform(0.55, 0.7), chance.uniform(1.4, 2)]),
            ),
        }[kind]
        end = DAYS if kind == "level shift" else day + length
        means[day:end] = [it * factor for it in means[day:end]]
        incidents.append(Incident(kind, range(day, day + length)))
        day += length + chance.randint(8, 45)
    return Series([poisson(chance, it) for it in means], incidents)
