//! The one schema that all of a stream's messages are read with.

use std::collections::HashSet;
use std::sync::Arc;

use super::known::Known;
use super::writers::Writers;
use crate::decode::Decoder;
use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedOptions;
use crate::schema::{ChosenBy, Merger, Schema, Selection, resolve};

const NO_FIELDS: &str = r#"{"type": "record", "name": "Unknown", "fields": []}"#;
const CHOOSE_ADVICE: &str = "or choose what to read with the option schema or columns";

pub(super) struct Common {
    /// Reads the schema as itself.
    pub(super) own: Arc<Decoder>,
    chosen_by: ChosenBy,
    /// It is only the subject's latest version, so merging may help.
    is_latest: bool,
}

/// What decides the schema, unless it is given.
pub(super) struct Wishes {
    pub(super) all_versions: bool,
    pub(super) selection: Option<Selection>,
}

/// What to do while no subject, log or message has shown which schemas count.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum InDoubt {
    Wait,
    /// Merge all that were given, if there are any.
    TakeGiven,
    /// The same, or else have no fields.
    Settle,
}

impl Common {
    pub(super) fn new(
        schema: &Schema,
        chosen_by: ChosenBy,
        wishes: &Wishes,
        options: &Arc<ParsedOptions>,
    ) -> Result<Self> {
        let selected = wishes.selection.as_ref().map(|selection| selection.apply(schema, options)).transpose()?;
        let reader = Arc::new(selected.unwrap_or_else(|| schema.clone()));
        let own = Decoder::new(resolve(reader.clone(), reader, ChosenBy::Caller, options)?, options.clone());
        Ok(Self { own: Arc::new(own), chosen_by, is_latest: false })
    }

    /// Merges the subject's schema and the stored ones or, if there are none, those of the messages so far. The given
    /// schemas of the same names join them.
    pub(super) fn find(
        writers: &mut Writers,
        wishes: &Wishes,
        in_doubt: InDoubt,
        options: &Arc<ParsedOptions>,
    ) -> Result<Option<Self>> {
        let mut inputs = of_subject(writers, wishes)?;
        let is_latest = !inputs.is_empty() && !wishes.all_versions;
        let merges_all_given = inputs.is_empty() && wishes.all_versions;
        inputs.extend(writers.stored()?.all.iter().cloned());
        if inputs.is_empty() {
            inputs.extend(writers.all.iter().map(|writer| writer.known.clone()));
        }
        let names = HashSet::<&str>::from_iter(inputs.iter().map(Known::name));
        let takes_all_given = if names.is_empty() { in_doubt != InDoubt::Wait } else { merges_all_given };
        let given = match takes_all_given {
            true => writers.given.outermost_beside(&names),
            false => writers.given.all.iter().filter(|known| names.contains(known.name())).collect(),
        };
        // Which messages came first must not decide the order of the columns.
        let (first, second) =
            if is_latest { (inputs.iter().collect(), given) } else { (given, inputs.iter().collect()) };
        let (mut merger, mut seen) = (Merger::new(wishes.selection.as_ref(), options), HashSet::new());
        for known in first.into_iter().chain(second).filter(|known: &&Known| seen.insert(Arc::as_ptr(&known.schema))) {
            merger.add((*known.schema).clone(), &known.origin)?;
        }
        match merger.finish()? {
            Some(merged) => Ok(Some(Self { is_latest, ..Self::new(&merged, ChosenBy::Files, wishes, options)? })),
            None if in_doubt == InDoubt::Settle => {
                let wishes = Wishes { all_versions: false, selection: None };
                Self::new(&Schema::parse(NO_FIELDS, options)?, ChosenBy::Files, &wishes, options).map(Some)
            }
            None => Ok(None),
        }
    }

    pub(super) fn decoder_for(&self, writer: &Known) -> Result<Arc<Decoder>> {
        let (reader, options) = (self.own.plan.reader.clone(), &self.own.options);
        let plan = resolve(writer.schema.clone(), reader, self.chosen_by, options);
        let plan = plan.map_err(|error| self.advise(error).in_file(&writer.origin))?;
        Ok(Arc::new(Decoder::new(plan, options.clone())))
    }

    /// For a message that the schema cannot hold.
    pub(super) fn advise(&self, error: Error) -> Error {
        if self.chosen_by == ChosenBy::Caller || error.kind() != ErrorKind::SchemaMismatch {
            return error;
        }
        error.with_advice(&match self.is_latest {
            true => {
                format!("the stream has the subject's latest schema: start again with merge_schemas, {CHOOSE_ADVICE}")
            }
            false => format!(
                "the stream's schema was fixed first: start again with this one known and merge_schemas, {CHOOSE_ADVICE}"
            ),
        })
    }
}

fn of_subject(writers: &mut Writers, wishes: &Wishes) -> Result<Vec<Known>> {
    let Some(registry) = &mut writers.registry else { return Ok(Vec::new()) };
    let named = registry.subject.clone();
    let Some(subject) = named.clone().or(registry.usual_subject.clone()) else { return Ok(Vec::new()) };
    match registry.schemas_of(&subject, wishes.all_versions, &*writers.is_cancelled)? {
        None if named.is_some() => {
            Err(Error::new(ErrorKind::NotFound, format!("the schema registry has no subject {subject}")))
        }
        found => Ok(found.unwrap_or_default()),
    }
}
