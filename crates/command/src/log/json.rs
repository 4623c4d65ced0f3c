//! Messages as JSON, in both directions.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};
use jiff::fmt::temporal::Pieces;
use rangeio_log::{Message, Received};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Times go through civil ones, because jiff's timestamps stop short of the last day of 9999.
const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    key: Option<Value>,
    #[serde(default = "empty")]
    data: Option<Value>,
    attributes: Option<Attributes>,
    event_time: Option<String>,
    // What `read` adds, so that its output can be written again.
    #[serde(rename = "partition")]
    _partition: Option<IgnoredAny>,
    #[serde(rename = "offset")]
    _offset: Option<IgnoredAny>,
    #[serde(rename = "publish_time")]
    _publish_time: Option<IgnoredAny>,
}

fn empty() -> Option<Value> {
    Some(Value(Vec::new()))
}

pub(super) fn parse(line: &[u8]) -> Result<Message, String> {
    // A struct would also be taken from an array.
    if !line.trim_ascii_start().starts_with(b"{") {
        return Err(r#"expected an object on each line, such as {"key":"a","data":"b"}"#.to_owned());
    }
    let line = str::from_utf8(line).map_err(|_| "it is not UTF-8 text; save it as UTF-8")?;
    let advice = |error: &serde_json::Error| match (error.is_eof(), line.contains('\r')) {
        (true, _) => "; a message must be on one line",
        (false, true) => "; lines must end in LF or CRLF, not CR alone",
        (false, false) => "",
    };
    let line: Line = serde_json::from_str(line).map_err(|error| {
        let advice = advice(&error);
        format!("{}{advice}", error.to_string().replace(" at line 1 column ", " at column "))
    })?;
    let mut message = Message::default();
    message.key = line.key.map(|key| key.0).unwrap_or_default();
    message.data = line.data.map(|data| data.0);
    message.attributes = line.attributes.map(|attributes| attributes.0).unwrap_or_default();
    let refusal = |text: &str| format!("event_time {text:?} is not a time with a zone, such as 2026-01-31T12:00:00Z");
    message.event_time =
        line.event_time.map(|text| parse_time(text.trim()).ok_or_else(|| refusal(&text))).transpose()?;
    Ok(message)
}

fn parse_time(text: &str) -> Option<SystemTime> {
    let pieces = Pieces::parse(text).ok()?;
    let offset = SignedDuration::from_secs(pieces.to_numeric_offset()?.seconds().into());
    let since = pieces.date().to_datetime(pieces.time()?).duration_since(EPOCH) - offset;
    Some(if since.is_negative() { UNIX_EPOCH - since.unsigned_abs() } else { UNIX_EPOCH + since.unsigned_abs() })
}

/// Bytes, given as text or as `{"base64":"..."}`.
struct Value(Vec<u8>);

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a string or {"base64":"..."}"#)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value(text.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Value, A::Error> {
        let object = serde_json::Map::deserialize(MapAccessDeserializer::new(map))?;
        let Some(text) = object.get("base64").and_then(|text| text.as_str()).filter(|_| object.len() == 1) else {
            return Err(Error::custom(
                r#"expected a string or {"base64":"..."}, not another object; put JSON in a string"#,
            ));
        };
        STANDARD_PAD_INDIFFERENT.decode(text).map(Value).map_err(|error| Error::custom(format!("bad Base64 ({error})")))
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

/// An attribute's list of values, or its only one.
struct AttributeBytes(Vec<Vec<u8>>);

struct AttributeVisitor;

impl<'de> Visitor<'de> for AttributeVisitor {
    type Value = AttributeBytes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of strings")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<AttributeBytes, E> {
        Ok(AttributeBytes(vec![text.into()]))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<AttributeBytes, A::Error> {
        Ok(AttributeBytes(vec![ValueVisitor.visit_map(map)?.0]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<AttributeBytes, A::Error> {
        let values = std::iter::from_fn(|| list.next_element::<Value>().transpose());
        values.map(|value| Ok(value?.0)).collect::<Result<_, _>>().map(AttributeBytes)
    }
}

impl<'de> Deserialize<'de> for AttributeBytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AttributeVisitor)
    }
}

/// A plain map would keep only the last of two attributes with one name.
struct Attributes(BTreeMap<String, Vec<Vec<u8>>>);

impl<'de> Visitor<'de> for Attributes {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"attributes such as {"name":["value"]}"#)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, AttributeBytes(values))) = map.next_entry::<String, _>()? {
            if self.0.contains_key(&name) {
                return Err(Error::custom(format!(
                    "the attribute {name:?} appears twice; give its values as one list"
                )));
            }
            self.0.insert(name, values);
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Attributes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(BTreeMap::new()))
    }
}

/// Writes a message's line. `key` and `data` are their JSON, if they are decoded.
pub(super) fn print(
    received: &Received,
    key: Option<&[u8]>,
    data: Option<&[u8]>,
    out: &mut impl Write,
) -> io::Result<()> {
    let Received { message, partition, offset, publish_time, .. } = received;
    let parts = [(r#"{"key":"#, key, Some(&message.key)), (r#","data":"#, data, message.data.as_ref())];
    for (opening, decoded, bytes) in parts {
        match decoded {
            Some(json) => [opening.as_bytes(), json].iter().try_for_each(|text| out.write_all(text))?,
            None => member(opening, bytes.map(|bytes| Shown(bytes)), out)?,
        }
    }
    let attributes =
        message.attributes.iter().map(|(name, values)| (name, Vec::from_iter(values.iter().map(|one| Shown(one)))));
    member(r#","attributes":"#, BTreeMap::from_iter(attributes), out)?;
    member(r#","event_time":"#, message.event_time.map(time_text).transpose()?, out)?;
    writeln!(out, r#","partition":{partition},"offset":{offset},"publish_time":"{}"}}"#, time_text(*publish_time)?)
}

fn member(opening: &str, value: impl Serialize, out: &mut impl Write) -> io::Result<()> {
    out.write_all(opening.as_bytes())?;
    Ok(serde_json::to_writer(out, &value)?)
}

struct Shown<'a>(&'a [u8]);

impl Serialize for Shown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Ok(text) = str::from_utf8(self.0) {
            return serializer.serialize_str(text);
        }
        let mut object = serializer.serialize_map(Some(1))?;
        object.serialize_entry("base64", &STANDARD.encode(self.0))?;
        object.end()
    }
}

pub(super) fn time_text(time: SystemTime) -> io::Result<String> {
    let civil = match time.duration_since(UNIX_EPOCH) {
        Ok(after) => EPOCH.checked_add(after),
        Err(before) => EPOCH.checked_sub(before.duration()),
    };
    civil.map(|civil| format!("{civil}Z")).map_err(io::Error::other)
}
