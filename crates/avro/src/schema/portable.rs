//! What a schema that is written into a file must be, so that any Avro library parses it.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::de::IgnoredAny;

use super::json::invalid;
use super::{Field, Kind, Schema, Type, TypeId, encode_default};
use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedOptions;

impl Schema {
    /// Fails for what our parser takes and Java's does not, unless [`Schema::portable_text`] mends it.
    pub(crate) fn check_portable(&self) -> Result<()> {
        for type_ in &self.types {
            let mut parts = type_.name().into_iter().flat_map(|name| name.full.split('.'));
            parts.try_for_each(|part| check_name(part, "a type's"))?;
            match &type_.kind {
                Kind::Enum { symbols, .. } => symbols.iter().try_for_each(|symbol| check_name(symbol, "a symbol's"))?,
                Kind::Record(record) => record.fields.iter().try_for_each(|field| {
                    check_field_name(&field.name)?;
                    self.check_branches(field.type_id).map_err(|error| error.in_field(&field.name))
                })?,
                &Kind::Array(inner) | &Kind::Map(inner) => self.check_branches(inner)?,
                _ => {}
            }
        }
        self.check_branches(self.root)
    }

    fn check_branches(&self, id: TypeId) -> Result<()> {
        let mut seen = HashSet::new();
        let twice = self.branches(&id).iter().map(|&branch| self[branch].label()).find(|&label| !seen.insert(label));
        twice.map_or(Ok(()), |twice| Err(invalid(format!("a union has {twice} twice, which Java refuses"))))
    }

    /// `text` itself, which this was parsed from, unless it has comments, uses a type before its definition, or has a
    /// default that is not of its field's type. No reader could use such a default, so it is left out.
    pub(crate) fn portable_text(&self, text: &str, limits: &ParsedOptions) -> String {
        let is_valid = |field: &Field| encode_default(self, field, limits).is_ok();
        let (mut mended, mut is_standard) = (self.clone(), !self.refers_ahead);
        for type_ in &mut mended.types {
            let Kind::Record(record) = &mut type_.kind else { continue };
            for field in record.fields.iter_mut().filter(|field| !is_valid(field)) {
                (field.default, is_standard) = (None, false);
            }
        }
        if is_standard && serde_json::from_str::<IgnoredAny>(text).is_ok() { text.to_owned() } else { mended.to_json() }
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

pub(crate) fn check_field_name(name: &str) -> Result<()> {
    check_name(name, "a field's")
}

/// Java's rule, which allows the letters and digits of any script, if they take one UTF-16 unit.
fn check_name(name: &str, whose: &str) -> Result<()> {
    use unicode_ident::{is_xid_continue, is_xid_start};
    let is_letter = |sign: char| sign == '_' || (is_xid_start(sign) && sign.is_alphabetic() && !sign.is_numeric());
    let is_digit = |sign: char| sign.is_numeric() && is_xid_continue(sign) && !is_xid_start(sign);
    if name.starts_with(is_letter)
        && name.chars().all(|sign| sign.len_utf16() == 1 && (is_letter(sign) || is_digit(sign)))
    {
        return Ok(());
    }
    let rule = "Avro's names have only letters, digits and _, and do not start with a digit";
    Err(Error::new(ErrorKind::Unrepresentable, format!("{name:?} cannot be {whose} name: {rule}; rename it")))
}
