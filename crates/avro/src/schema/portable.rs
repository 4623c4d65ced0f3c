//! The text of a schema that is to be written into a file, where any Avro library must be able to parse it.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::de::IgnoredAny;

use super::json::invalid;
use super::{Kind, Schema, Type};
use crate::error::Result;

impl Schema {
    /// `text` itself, which this was parsed from, unless it relies on the leniency of our parser.
    pub(crate) fn portable_text(&self, text: &str) -> Result<String> {
        for type_ in &self.types {
            let (Kind::Union(branches), mut seen) = (&type_.kind, HashSet::new()) else { continue };
            if let Some(twice) = branches.iter().map(|&id| self[id].label()).find(|&label| !seen.insert(label)) {
                return Err(invalid(format!("a union has {twice} twice, which Java refuses")));
            }
        }
        let is_standard = !self.refers_ahead && serde_json::from_str::<IgnoredAny>(text).is_ok();
        Ok(if is_standard { text.to_owned() } else { self.to_json() })
    }

    /// The schema of a map's keys.
    pub(crate) fn string() -> &'static Self {
        static STRING: LazyLock<Schema> = LazyLock::new(|| {
            let mut schema = Schema::empty();
            schema.root = schema.add(Type::plain(Kind::String));
            schema
        });
        &STRING
    }
}
