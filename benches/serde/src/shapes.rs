//! A struct for each shape, with every field. `S` is `String` or `&str`.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::Deserialize;
use serde::de::{Deserializer, Error, Visitor};

/// A float that can be hashed.
#[derive(Deserialize)]
#[serde(transparent)]
struct Real<T>(T);

impl<T: Copy + Into<f64>> Hash for Real<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.into().to_bits().hash(state);
    }
}

/// A decimal's unscaled value.
#[derive(Hash)]
struct Cents(i64);

impl<'de> Deserialize<'de> for Cents {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct BigEndian;

        impl Visitor<'_> for BigEndian {
            type Value = Cents;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a decimal of one to eight bytes")
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Cents, E> {
                let ([first, rest @ ..], ..=8) = (bytes, bytes.len()) else {
                    return Err(E::invalid_length(bytes.len(), &self));
                };
                Ok(Cents(rest.iter().fold((*first as i8).into(), |value, &byte| value << 8 | i64::from(byte))))
            }
        }

        deserializer.deserialize_bytes(BigEndian)
    }
}

#[derive(Deserialize, Hash)]
pub struct Trip<S> {
    trip_id: Option<i64>,
    vendor: Option<S>,
    pickup_at: Option<i64>,
    dropoff_at: Option<i64>,
    passengers: Option<i64>,
    distance: Option<Real<f64>>,
    rate_code: Option<i64>,
    forwarded: Option<bool>,
    pickup_location: Option<i64>,
    dropoff_location: Option<i64>,
    pickup_zone: Option<S>,
    payment_type: Option<S>,
    fare: Option<Real<f64>>,
    extra: Option<Real<f64>>,
    tip: Option<Real<f64>>,
    tolls: Option<Real<f64>>,
    total: Option<Real<f64>>,
    congestion_fee: Option<Real<f64>>,
}

#[derive(Deserialize, Hash)]
pub struct Event<S: Ord> {
    id: S,
    at: i64,
    kind: Kind,
    user: User<S>,
    url: S,
    referrer: Option<S>,
    items: Vec<Item<S>>,
    properties: BTreeMap<S, S>,
    revenue: Option<Cents>,
    duration_ms: Option<i32>,
}

#[derive(Deserialize, Hash)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Kind {
    View,
    Click,
    Scroll,
    Search,
    AddToCart,
    Purchase,
}

#[derive(Deserialize, Hash)]
struct User<S> {
    id: i64,
    email: Option<S>,
    agent: S,
    geo: Option<Geo<S>>,
}

#[derive(Deserialize, Hash)]
struct Geo<S> {
    country: S,
    city: Option<S>,
    lat: Real<f32>,
    lon: Real<f32>,
}

#[derive(Deserialize, Hash)]
struct Item<S> {
    sku: S,
    quantity: i32,
    price: Cents,
}

#[derive(Deserialize, Hash)]
pub struct Document<S> {
    id: i64,
    created_at: i64,
    title: Option<S>,
    body: S,
}

#[derive(Deserialize, Hash)]
pub struct Change<S> {
    before: Option<Customer<S>>,
    after: Option<Customer<S>>,
    source: Origin<S>,
    op: S,
    ts_ms: Option<i64>,
    transaction: Option<Transaction<S>>,
}

#[derive(Deserialize, Hash)]
struct Customer<S> {
    id: i64,
    name: S,
    email: Option<S>,
    status: S,
    balance: Option<Cents>,
    born: Option<i32>,
    visits: i32,
    verified: bool,
    updated_at: i64,
}

#[derive(Deserialize, Hash)]
struct Origin<S> {
    version: S,
    connector: S,
    name: S,
    ts_ms: i64,
    snapshot: Option<S>,
    db: S,
    schema: S,
    table: S,
    #[serde(rename = "txId")]
    tx_id: Option<i64>,
    lsn: Option<i64>,
    xmin: Option<i64>,
}

#[derive(Deserialize, Hash)]
struct Transaction<S> {
    id: S,
    total_order: i64,
    data_collection_order: i64,
}

#[derive(Deserialize, Hash)]
pub struct Activity<S> {
    id: i64,
    at: i64,
    user: S,
    event: Action<S>,
}

#[derive(Deserialize, Hash)]
enum Action<S> {
    Viewed { page: S, referrer: Option<S>, millis: i32 },
    Clicked { element: S, x: i32, y: i32 },
    Searched { query: S, hits: i64, corrected: bool },
    Bought { order: i64, total: Real<f64>, currency: S, coupon: Option<S> },
    SignedIn { method: S, address: S, succeeded: bool },
    Left { seconds: i64 },
}

#[derive(Deserialize, Hash)]
pub struct Chunk<S> {
    id: i64,
    document: S,
    embedding: Vec<Real<f32>>,
    tokens: Vec<i64>,
}
