//! The calls of Confluent's REST API that find and register schemas.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::framing::{Form, Mark};
use super::http::Http;
use super::known::Known;
use crate::error::{Error, ErrorKind, Result};
use crate::options::{DecoderOptions, ParsedOptions};

const NO_ROUTE: u64 = 404;
const NO_SUBJECT: u64 = 40401;
const NO_VERSION: u64 = 40402;
const NO_SCHEMA: u64 = 40403;
const MAX_REFERENCES: usize = 1000;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

type IsCancelled<'a> = &'a dyn Fn() -> bool;

/// A schema registry, with the subject that the options name.
pub struct Registry {
    http: Http,
    limits: Arc<ParsedOptions>,
    pub(super) subject: Option<String>,
    /// The topic's. Unlike the one that the options name, it need not exist.
    pub(super) usual_subject: Option<String>,
    /// A numbered version never changes.
    versions: HashMap<(String, i64), Entry>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    schema: String,
    /// Avro is left unsaid.
    schema_type: Option<String>,
    references: Option<Vec<Reference>>,
}

#[derive(Clone, Deserialize)]
struct Reference {
    name: String,
    subject: String,
    version: i64,
}

fn escaped(subject: &str) -> PercentEncode<'_> {
    utf8_percent_encode(subject, ESCAPED)
}

/// What starts a subject outside the default context, such as `:.staging:`. Each context numbers its own schemas.
fn context_of(subject: &str) -> &str {
    subject.strip_prefix(":.").and_then(|rest| rest.find(':')).map_or("", |end| &subject[..end + 3])
}

impl Registry {
    /// `None` unless the options name one. Nothing is sent yet.
    pub fn new(options: &DecoderOptions) -> Result<Option<Self>> {
        let (own, limits) = options.checked()?;
        let http = own.schema_registry.as_ref().map(|_| Http::new(own, limits.max_header_bytes)).transpose()?;
        let (limits, subject) = (limits.clone(), own.subject.clone());
        Ok(http.map(|http| Self { http, limits, subject, usual_subject: None, versions: HashMap::new() }))
    }

    fn ask<T: DeserializeOwned>(
        &mut self,
        path: &str,
        body: Option<Value>,
        absences: &[u64],
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Option<T>> {
        let answer = self.http.ask(path, body.as_ref(), absences, is_cancelled)?;
        answer
            .map(T::deserialize)
            .transpose()
            .map_err(|_| self.fault("gave an answer that Confluent's API does not have"))
    }

    fn fault(&self, what: &str) -> Error {
        Error::new(ErrorKind::Io, format!("the schema registry at {} {what}", self.http.name()))
    }

    /// Only the registry's own word that it has no such Avro schema makes that a fault of the message.
    pub(super) fn schema_of(&mut self, mark: Mark, is_cancelled: IsCancelled<'_>) -> Result<Known> {
        let subject = self.subject.clone().or(self.usual_subject.clone()).unwrap_or_default();
        let entry = match mark.form {
            Form::Guid => self.by_guid(mark, is_cancelled)?,
            // Ids are signed, and a server would take this for no id at all.
            _ if mark.number > i32::MAX as u128 => {
                return Err(Error::damaged(format!("no schema can have the {mark}")));
            }
            _ => self.by_id(mark, &subject, is_cancelled)?,
        };
        let unknown = format!("unknown schema: the registry at {} has none with the {mark}", self.http.name());
        let entry = entry.ok_or_else(|| Error::damaged(unknown))?;
        self.complete(entry, format!("the schema with the {mark}"), &subject, ErrorKind::Damaged, is_cancelled)
    }

    fn by_guid(&mut self, mark: Mark, is_cancelled: IsCancelled<'_>) -> Result<Option<Entry>> {
        let entry = self.ask(&format!("schemas/guids/{}", mark.guid()), None, &[NO_SCHEMA, NO_ROUTE], is_cancelled)?;
        if entry.is_none() {
            // A registry from before GUIDs answers as a wrong URL does.
            self.ask::<Value>("schemas/types", None, &[], is_cancelled)?;
        }
        Ok(entry)
    }

    /// The subject tells in which context to look. Some servers then find only its own versions.
    fn by_id(&mut self, mark: Mark, subject: &str, is_cancelled: IsCancelled<'_>) -> Result<Option<Entry>> {
        let path = format!("schemas/ids/{}", mark.number);
        if !subject.is_empty() {
            let path = format!("{path}?subject={}", escaped(subject));
            let entry = self.ask(&path, None, &[NO_SCHEMA, NO_SUBJECT], is_cancelled)?;
            if entry.is_some() || !context_of(subject).is_empty() {
                return Ok(entry);
            }
        }
        self.ask(&path, None, &[NO_SCHEMA], is_cancelled)
    }

    /// The options' subject is that of the values, and gives the keys only its context.
    pub(super) fn serve_topic(&mut self, topic: &str, is_for_keys: bool) {
        let context = context_of(self.subject.as_deref().unwrap_or_default());
        self.usual_subject = Some(format!("{context}{topic}-{}", if is_for_keys { "key" } else { "value" }));
        self.subject.take_if(|_| is_for_keys);
    }

    /// The subject's latest schema or all of them, newest first. `None` if there is no such subject.
    pub(super) fn schemas_of(
        &mut self,
        subject: &str,
        all: bool,
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Option<Vec<Known>>> {
        let (path, mut schemas) = (format!("subjects/{}/versions", escaped(subject)), Vec::new());
        let versions = if all {
            let numbers: Option<Vec<i64>> =
                self.ask(&format!("{path}?deleted=true"), None, &[NO_SUBJECT], is_cancelled)?;
            let mut numbers = numbers.unwrap_or_default();
            numbers.sort_unstable();
            numbers.iter().rev().map(|number| (format!("version {number}"), format!("{number}?deleted=true"))).collect()
        } else {
            vec![("the latest version".to_owned(), "latest".to_owned())]
        };
        for (name, version) in versions {
            if let Some(entry) =
                self.ask(&format!("{path}/{version}"), None, &[NO_SUBJECT, NO_VERSION], is_cancelled)?
            {
                let origin = format!("{name} of subject {subject}");
                schemas.push(self.complete(entry, origin, subject, ErrorKind::InvalidSchema, is_cancelled)?);
            }
        }
        Ok(Some(schemas).filter(|schemas| !schemas.is_empty()))
    }

    /// Parses an entry with all that it refers to. If it is not Avro, the error is of the kind `foreign`.
    fn complete(
        &mut self,
        entry: Entry,
        origin: String,
        subject: &str,
        foreign: ErrorKind,
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Known> {
        if let Some(other) = entry.schema_type.as_ref().filter(|type_| !type_.eq_ignore_ascii_case("avro")) {
            return Err(Error::new(foreign, format!("{origin} is of the type {other:.40}, and not Avro")));
        }
        let (mut waiting, mut names) = (VecDeque::from(entry.references.unwrap_or_default()), HashSet::new());
        let mut texts = vec![(origin, entry.schema)];
        while let Some(Reference { name, subject: own, version }) = waiting.pop_front() {
            if !names.insert(name) {
                continue;
            }
            if names.len() > MAX_REFERENCES {
                return Err(self.fault(&format!("gave a schema that refers to more than {MAX_REFERENCES} others")));
            }
            let own = if own.starts_with(":.") { own } else { format!("{}{own}", context_of(subject)) };
            let origin = format!("version {version} of subject {own}");
            let entry = self.version(own, version, is_cancelled)?;
            let entry = entry.ok_or_else(|| self.fault(&format!("lacks {origin}, which {} refers to", texts[0].0)))?;
            waiting.extend(entry.references.unwrap_or_default());
            texts.push((origin, entry.schema));
        }
        Known::parse_together(&texts, 1, &self.limits)?.pop().ok_or_else(|| Error::internal("no schema was parsed"))
    }

    fn version(&mut self, subject: String, version: i64, is_cancelled: IsCancelled<'_>) -> Result<Option<Entry>> {
        let path = format!("subjects/{}/versions/{version}?deleted=true", escaped(&subject));
        if let Some(entry) = self.versions.get(&(subject.clone(), version)) {
            return Ok(Some(entry.clone()));
        }
        let entry: Option<Entry> = self.ask(&path, None, &[NO_SUBJECT, NO_VERSION], is_cancelled)?;
        self.versions.extend(entry.clone().filter(|_| version > 0).map(|entry| ((subject, version), entry)));
        Ok(entry)
    }

    /// Gives the schema's id under the options' subject, or else the topic's. Registering it again changes nothing.
    pub fn register(&mut self, topic: &str, schema: &str, is_cancelled: IsCancelled<'_>) -> Result<u32> {
        #[derive(Deserialize)]
        struct Registered {
            id: u32,
        }
        let subject = self.subject.clone().unwrap_or_else(|| format!("{topic}-value"));
        let (path, body) = (format!("subjects/{}/versions", escaped(&subject)), json!({ "schema": schema }));
        let answer = self.ask::<Registered>(&path, Some(body), &[], is_cancelled);
        let id = answer.and_then(|answer| answer.map(|answer| answer.id).ok_or_else(|| self.fault("gave no id")));
        id.map_err(|error| error.summed_up(&format!("cannot register the schema under subject {subject}")))
    }
}
