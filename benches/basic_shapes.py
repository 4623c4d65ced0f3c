"""The shapes that every section of the benchmark reads."""

import itertools
import uuid
from collections.abc import Callable, Iterator
from decimal import Decimal
from random import Random
from typing import Any

from generating import START_MICROS, TIMESTAMP, Json, Shape, decimal, maybe, nullable, record, skewed, words


def trips(rng: Random) -> Shape:
    """A flat taxi table as a warehouse exports it: every column is nullable."""
    columns = {
        "trip_id": "long", "vendor": "string", "pickup_at": TIMESTAMP, "dropoff_at": TIMESTAMP,
        "passengers": "long", "distance": "double", "rate_code": "long", "forwarded": "boolean",
        "pickup_location": "long", "dropoff_location": "long", "pickup_zone": "string",
        "payment_type": "string", "fare": "double", "extra": "double", "tip": "double",
        "tolls": "double", "total": "double", "congestion_fee": "double",
    }  # fmt: skip
    names = words(rng, 300)
    zones = [" ".join(rng.sample(names, 2)).title() for _ in range(265)]
    locations = rng.sample(range(265), 265)

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            pickup = START_MICROS + (i // 4 + rng.randrange(600)) * 1_000_000
            miles = round(rng.lognormvariate(0.6, 0.85), 2)
            fare = round((3 + 2.5 * miles + rng.expovariate(0.5)) * 2) / 2
            payment = rng.choices(["credit_card", "cash", "no_charge", "dispute"], [72, 24, 2, 2])[0]
            tip = round(fare * rng.choice([0.15, 0.2, 0.25]), 2) if payment == "credit_card" else None
            extra = skewed(rng, [0.0, 0.5, 1.0, 2.5])
            tolls = 6.55 if rng.random() < 0.08 else 0.0
            origin = skewed(rng, locations)
            yield {
                "trip_id": 4_000_000_000 + i,
                "vendor": skewed(rng, ["VTS", "CMT", "DDS"]),
                "pickup_at": pickup,
                "dropoff_at": maybe(rng, 0.01, pickup + int(60 + miles * rng.uniform(120, 400)) * 10**6),
                "passengers": maybe(rng, 0.05, skewed(rng, range(1, 7))),
                "distance": miles,
                "rate_code": maybe(rng, 0.05, 1 if rng.random() < 0.93 else rng.randint(2, 6)),
                "forwarded": maybe(rng, 0.05, rng.random() < 0.02),
                "pickup_location": origin,
                "dropoff_location": maybe(rng, 0.02, skewed(rng, locations)),
                "pickup_zone": maybe(rng, 0.02, zones[origin]),
                "payment_type": payment,
                "fare": fare,
                "extra": extra,
                "tip": tip,
                "tolls": tolls,
                "total": round(fare + extra + (tip or 0) + tolls, 2),
                "congestion_fee": maybe(rng, 0.1, 2.5),
            }

    return record("Trip", **{name: nullable(t) for name, t in columns.items()}), rows()


def events(rng: Random) -> Shape:
    """A nested clickstream: records, an array of records, a map, an enum, a uuid, a decimal."""
    kinds = ["VIEW", "CLICK", "SCROLL", "SEARCH", "ADD_TO_CART", "PURCHASE"]
    money = decimal(12, 2)
    geo = record("Geo", country="string", city=nullable("string"), lat="float", lon="float")
    schema = record(
        "Event",
        id={"type": "string", "logicalType": "uuid"},
        at=TIMESTAMP,
        kind={"type": "enum", "name": "Kind", "symbols": kinds},
        user=record("User", id="long", email=nullable("string"), agent="string", geo=nullable(geo)),
        url="string",
        referrer=nullable("string"),
        items={"type": "array", "items": record("Item", sku="string", quantity="int", price=money)},
        properties={"type": "map", "values": "string"},
        revenue=nullable(money),
        duration_ms=nullable("int"),
    )
    names = words(rng, 2000)
    urls = ["https://shop.example.com/" + "/".join(rng.sample(names, 2)) for _ in range(1000)]
    systems = ["Windows NT 10.0; Win64; x64", "iPhone; CPU iPhone OS 17_1", "Linux; Android 14"]
    agents = [f"Mozilla/5.0 ({s}) Chrome/{v}.0" for v in range(120, 110, -1) for s in systems]
    places = [
        {"country": skewed(rng, ["US", "DE", "GB", "IN", "BR", "JP"]), "city": maybe(rng, 0.2, city.title()),
         "lat": rng.uniform(-60, 70), "lon": rng.uniform(-180, 180)}
        for city in rng.sample(names, 300)
    ]  # fmt: skip
    products = [(f"SKU-{rng.randrange(10**6):06}", Decimal(rng.randrange(99, 30_000)) / 100) for _ in range(2000)]
    keys = ["utm_source", "utm_campaign", "experiment", "variant", "locale", "theme", "query", "slot"]
    tags = rng.sample(names, 100)

    def rows() -> Iterator[Json]:
        at = START_MICROS
        while True:
            at += rng.randrange(20_000)
            kind = skewed(rng, kinds)
            user = skewed(rng, range(1, 5_000_000))
            email = maybe(rng, 0.6, f"{names[user % len(names)]}{user % 100}@example.com")
            basket = [skewed(rng, products) for _ in range(skewed(rng, range(7)))]
            yield {
                "id": str(uuid.UUID(int=rng.getrandbits(128), version=4)),
                "at": at,
                "kind": kind,
                "user": {"id": user, "email": email, "agent": skewed(rng, agents),
                         "geo": maybe(rng, 0.15, skewed(rng, places))},
                "url": skewed(rng, urls),
                "referrer": maybe(rng, 0.45, skewed(rng, urls)),
                "items": [{"sku": s, "quantity": skewed(rng, range(1, 5)), "price": p} for s, p in basket],
                "properties": {key: skewed(rng, tags) for key in keys if rng.random() < 0.35},
                "revenue": sum(p for _, p in basket) if kind == "PURCHASE" and basket else None,
                "duration_ms": maybe(rng, 0.3, int(rng.lognormvariate(7, 1.5))),
            }  # fmt: skip

    return schema, rows()


def text(rng: Random) -> Shape:
    """Documents with bodies of about 200-2000 bytes; a fifth contain non-ASCII text."""
    plain = words(rng, 5000)
    tables = [("aeo", "áéö"), ("aeiotnsrl", "аеиотнсрл"), ("aeiotn", "あえいお東京"), ("p", "🙂")]
    foreign = [[w.translate(str.maketrans(*table)) for w in plain] for table in tables]

    def sentences(vocabulary: list[str]) -> list[str]:
        phrases = [" ".join(skewed(rng, vocabulary) for _ in range(3)) for _ in range(4000)]
        return [" ".join(skewed(rng, phrases) for _ in range(3)).capitalize() + ". " for _ in range(20_000)]

    pools = [sentences(vocabulary) for vocabulary in (plain, *foreign)]

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            language = rng.choices(range(len(pools)), [80, 8, 6, 4, 2])[0]
            body = "".join(rng.choices(pools[language], k=70)).encode()[: rng.randint(203, 2000)]
            yield {
                "id": i,
                "created_at": START_MICROS + i * 1_000_000 + rng.randrange(1_000_000),
                "title": maybe(rng, 0.1, rng.choice(pools[language])),
                "body": body.decode(errors="ignore"),  # The cut may have split a character.
            }

    return record("Document", id="long", created_at=TIMESTAMP, title=nullable("string"), body="string"), rows()


def wide(rng: Random) -> Shape:
    """200 nullable columns, c000-c199, of mixed types, cardinalities and null rates."""
    names = words(rng, 2000)
    makers: list[tuple[Any, Callable[[], Any]]] = [
        ("long", lambda: int(rng.lognormvariate(8, 4))),
        ("double", lambda: round(rng.lognormvariate(3, 1) * 4) / 4),
        ("string", lambda: "_".join(rng.sample(names, 2))),
        ("int", lambda: int(rng.expovariate(0.02))),
        ("boolean", lambda: rng.random() < 0.3),
        ("string", lambda: rng.choice(names)),
        (TIMESTAMP, lambda: START_MICROS + rng.randrange(86_400) * 1_000_000),
        ("float", lambda: round(rng.random(), 2)),
    ]
    types, columns = {}, []
    for i, (type_, make) in zip(range(200), itertools.cycle(makers)):
        name = f"c{i:03}"
        types[name] = nullable(type_)
        values = [make() for _ in range(rng.choice([2, 3, 5, 10, 30, 1000]))]
        columns.append((name, rng.choice([0, 0, 0.01, 0.05, 0.2, 0.5, 0.95]), values))
    rows = ({n: maybe(rng, rate, skewed(rng, values)) for n, rate, values in columns} for _ in itertools.count())
    return record("Wide", **types), rows


SHAPES: dict[str, Callable[[Random], Shape]] = {"trips": trips, "events": events, "text": text, "wide": wide}
