//! What the values of each type look like as plain JSON, and so whether those of a union tell their branch.

use std::collections::{BTreeSet, HashSet};

use super::{Kind, Logical, Schema, Type, TypeId};

pub(crate) const DURATION_KEYS: [&str; 3] = ["months", "days", "milliseconds"];

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum JsonForm<'a> {
    Null,
    Boolean,
    Whole,
    Fraction,
    Text,
    Array,
    /// With these keys.
    Object(BTreeSet<&'a str>),
    /// An object with any keys.
    Map,
}

impl Type {
    pub(crate) fn json_form(&self) -> JsonForm<'_> {
        match (&self.kind, self.logical) {
            (Kind::Null | Kind::Union(_), _) => JsonForm::Null,
            (Kind::Boolean, _) => JsonForm::Boolean,
            (Kind::Int | Kind::Long, None) => JsonForm::Whole,
            (Kind::Float | Kind::Double, _) => JsonForm::Fraction,
            (Kind::Array(_), _) => JsonForm::Array,
            (Kind::Map(_), _) => JsonForm::Map,
            (Kind::Record(record), _) => JsonForm::Object(record.fields.iter().map(|field| &*field.name).collect()),
            (_, Some(Logical::Duration)) => JsonForm::Object(DURATION_KEYS.into()),
            _ => JsonForm::Text,
        }
    }

    /// The form of a NaN, or of a time that has no text.
    pub(crate) fn odd_json_form(&self) -> Option<JsonForm<'_>> {
        match (&self.kind, self.logical) {
            (Kind::Float | Kind::Double, _) => Some(JsonForm::Text),
            (Kind::Int | Kind::Long, Some(_)) => Some(JsonForm::Whole),
            _ => None,
        }
    }
}

impl Schema {
    /// How many of the branches are not null.
    pub(crate) fn values_in(&self, branches: &[TypeId]) -> usize {
        branches.iter().filter(|&&branch| !self[branch].is_null()).count()
    }

    /// Whether two branches can look alike, so that JSON which is to be exact must name the branch.
    pub(crate) fn names_its_branches(&self, branches: &[TypeId]) -> bool {
        let mut forms = HashSet::new();
        let has_twins =
            !branches.iter().all(|&branch| self[branch].is_null() || forms.insert(self[branch].json_form()));
        has_twins || (forms.contains(&JsonForm::Map) && forms.iter().any(|form| matches!(form, JsonForm::Object(_))))
    }
}
