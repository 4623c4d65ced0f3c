//! Pairs the branches of a writer's union with those of a reader's. A type that is no union is its one branch.

use std::collections::HashMap;

use super::types::unqualified;
use super::{ChosenBy, Kind, Logical, Schema, Type, TypeId};

/// Why two branches were paired, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Same,
    /// The same name or keyword, with another logical type.
    Label,
    Alias,
    ShortName,
    /// A decimal or a time of day that is stored in another way.
    Meaning,
    Promotion,
    /// The only one of its kind on either side, so that no choice hangs on its name.
    Renamed,
    /// A narrower number, paired so that it is refused at once.
    Narrowing,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Same(&'static str, &'a str, Option<Logical>),
    Label(&'static str, &'a str),
    Alias(&'static str, &'a str),
    ShortName(&'static str, &'a str),
    Meaning(&'static str),
    Kind(&'static str),
}

/// The first branch under a key, and whether it is the only one.
#[derive(Clone, Copy)]
struct Found {
    index: usize,
    is_alone: bool,
}

/// A reader's branches, indexed so that pairing takes time in proportion to the writer's.
pub(super) struct Branches<'a> {
    types: Vec<&'a Type>,
    found: HashMap<Key<'a>, Found>,
    /// There is one type beside null, so no output shows which branch a value took.
    is_one_column: bool,
    chosen_by: ChosenBy,
}

impl<'a> Branches<'a> {
    pub(super) fn new(reader: &'a Schema, id: TypeId, chosen_by: ChosenBy) -> Self {
        let types: Vec<&Type> = reader.branches(&id).iter().map(|&branch| &reader[branch]).collect();
        let mut found = HashMap::new();
        for (index, type_) in types.iter().enumerate() {
            let (kind, label) = (type_.kind.keyword(), type_.label());
            let aliases = type_.name().into_iter().flat_map(|name| &name.aliases);
            let keys =
                [same(type_), Key::Label(kind, label), Key::ShortName(kind, unqualified(label)), Key::Kind(kind)];
            let others = aliases.flat_map(|alias| [Key::Alias(kind, alias), Key::ShortName(kind, unqualified(alias))]);
            for key in keys.into_iter().chain(others).chain(meaning(type_)) {
                let first = found.entry(key).or_insert(Found { index, is_alone: true });
                first.is_alone &= first.index == index;
            }
        }
        let is_one_column = types.iter().filter(|type_| !type_.is_null()).count() == 1;
        Self { types, found, is_one_column, chosen_by }
    }

    pub(super) fn has_kind_of(&self, written: &Type) -> bool {
        self.found.contains_key(&Key::Kind(written.kind.keyword()))
    }

    /// For each of the writer's branches, the reader's that takes it.
    pub(super) fn pair(&self, writer: &Schema, id: TypeId) -> Vec<Option<(Likeness, usize)>> {
        let written = writer.branches(&id).iter().map(|&branch| &writer[branch]);
        let mut pairs: Vec<_> = written.zip(0..).map(|(type_, position)| self.closest(type_, position)).collect();
        let mut claims: HashMap<usize, (Likeness, usize)> = HashMap::new();
        for &(likeness, index) in pairs.iter().flatten() {
            let (best, rivals) = claims.entry(index).or_insert((likeness, 0));
            if likeness < *best {
                (*best, *rivals) = (likeness, 0);
            }
            *rivals += usize::from(likeness == *best);
        }
        for pair in &mut pairs {
            pair.take_if(|&mut (likeness, index)| claims[&index] != (likeness, 1) && !self.may_share(likeness));
        }
        pairs
    }

    /// Whether a branch may land where another does. Otherwise one kind of event would pass for another.
    fn may_share(&self, likeness: Likeness) -> bool {
        match likeness {
            Likeness::Same => true,
            Likeness::Label | Likeness::Alias => self.chosen_by == ChosenBy::Caller,
            Likeness::Meaning | Likeness::Promotion => self.chosen_by == ChosenBy::Caller || self.is_one_column,
            Likeness::ShortName | Likeness::Renamed | Likeness::Narrowing => false,
        }
    }

    fn closest(&self, written: &Type, position: usize) -> Option<(Likeness, usize)> {
        if self.types.get(position).is_some_and(|wanted| wanted.is_called_like(written)) {
            return Some((Likeness::Same, position));
        }
        let (kind, label, is_callers) = (written.kind.keyword(), written.label(), self.chosen_by == ChosenBy::Caller);
        let first = |key: Key<'_>| self.found.get(&key).map(|found| found.index);
        let only = |key: Key<'_>| self.found.get(&key).filter(|found| found.is_alone).map(|found| found.index);
        let (wider, narrower) = other_kinds(&written.kind);
        let among = |kinds: &'static [&str]| kinds.iter().filter_map(|kind| first(Key::Kind(kind)));
        let keeps_value = |&index: &usize| match self.types[index] {
            wanted if is_callers => Logical::agree(written.logical, wanted.logical),
            wanted => {
                !matches!(wanted.kind, Kind::Float | Kind::String) && Logical::covers(wanted.logical, written.logical)
            }
        };
        let may_rename = if is_callers { matches!(written.kind, Kind::Record(_)) } else { self.is_one_column };
        [
            (Likeness::Same, first(same(written))),
            (Likeness::Label, first(Key::Label(kind, label))),
            (Likeness::Alias, only(Key::Alias(kind, label))),
            (Likeness::ShortName, only(Key::ShortName(kind, unqualified(label)))),
            (Likeness::Meaning, meaning(written).and_then(only)),
            (Likeness::Promotion, among(wider).filter(keeps_value).min()),
            (Likeness::Renamed, only(Key::Kind(kind)).filter(|_| may_rename)),
            (Likeness::Narrowing, among(narrower).min()),
        ]
        .into_iter()
        .find_map(|(likeness, index)| Some((likeness, index?)))
    }
}

fn same(type_: &Type) -> Key<'_> {
    Key::Same(type_.kind.keyword(), type_.label(), type_.logical)
}

fn meaning(type_: &Type) -> Option<Key<'static>> {
    match type_.logical? {
        Logical::Decimal { .. } => Some(Key::Meaning("decimal")),
        Logical::Time(_) => Some(Key::Meaning("time")),
        _ => None,
    }
}

/// The kinds that `kind` is promoted to, and those that are promoted to it only.
fn other_kinds(kind: &Kind) -> (&'static [&'static str], &'static [&'static str]) {
    match kind {
        Kind::Int => (&["long", "float", "double"], &[]),
        Kind::Long => (&["float", "double"], &["int"]),
        Kind::Float => (&["double"], &["int", "long"]),
        Kind::Double => (&[], &["int", "long", "float"]),
        Kind::Bytes => (&["string"], &[]),
        Kind::String => (&["bytes"], &[]),
        _ => (&[], &[]),
    }
}
