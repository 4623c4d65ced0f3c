//! Offers a record's fields to a visitor: by name, or by position where that is known to give the same struct.

use std::any::type_name;
use std::cell::OnceCell;

use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::checked::Checked;
use super::misfit::{Misfit, Result};
use super::name::Name;
use super::place::{self, Place, Value};
use super::table::{Binding, Field, Record, Table};
use super::{skip, visitors};

type Names = &'static [&'static str];

/// `place` is at a record, and `names` are what the visitor's struct calls its fields.
#[inline(always)]
pub(super) fn visit_struct<'a, V: Visitor<'a>>(place: &mut Place<'a>, names: Names, visitor: V) -> Result<V::Value> {
    // Two types can have one name, and a `TypeId` is only for types that do not borrow. Functions share an address
    // only if their code is the same.
    let (record, identity) = (place.table.record(place.node), (by_name::<V> as *const ()).addr());
    match binding(record, identity, names).get().map(|binding| &binding.in_order) {
        Some(Some(fields)) => visitor.visit_seq(Fields::new(place, fields)),
        known => by_name(place, record, known.is_none().then_some((identity, names)), visitor),
    }
}

/// `place` is at a record.
#[inline]
pub(super) fn visit_map<'a, V: Visitor<'a>>(place: &mut Place<'a>, visitor: V) -> Result<V::Value> {
    by_name(place, place.table.record(place.node), None, visitor)
}

/// The struct's entry in the record's list, or else the empty one at its end.
#[inline(always)]
fn binding(record: &Record, visitor: usize, names: Names) -> &OnceCell<Box<Binding>> {
    let mut entry = &record.bindings;
    while let Some(binding) = entry.get() {
        if binding.visitor == visitor && std::ptr::eq(binding.names, names) {
            break;
        }
        entry = &binding.next;
    }
    entry
}

/// With `unbound`, the struct is not in the record's list yet.
#[inline(never)]
fn by_name<'a, V: Visitor<'a>>(
    place: &mut Place<'a>,
    record: &'a Record,
    unbound: Option<(usize, Names)>,
    visitor: V,
) -> Result<V::Value> {
    place.table.spend(record.fields.len() as u64)?;
    let is_derived = unbound.is_some() && visitors::is_derived_for_struct(type_name::<V>(), &visitor);
    let outcome = visitor.visit_map(Fields::new(place, &record.fields));
    if let (Some((identity, names)), Ok(_)) = (unbound, &outcome) {
        bind(record, identity, names, is_derived);
    }
    outcome
}

/// Adds a struct that has taken the record by name.
///
/// Its `names` include aliases. If the record has them all, none is an alias, since that would have been refused as
/// a duplicate. Nor does the struct deny the record's other fields.
#[cold]
fn bind(record: &Record, visitor: usize, names: Names, is_derived: bool) {
    let mut missing = names.iter().peekable();
    let mark = |field: &Field| {
        let is_wanted = missing.next_if(|&&name| name == &*field.name).is_some();
        Field { is_wanted, ..field.clone() }
    };
    let fields = record.fields.iter().map(mark).collect();
    // An adapter that does not know a struct's names passes none.
    let in_order = (is_derived && !names.is_empty() && missing.next().is_none()).then_some(fields);
    // A recursive struct may have been added from within itself.
    binding(record, visitor, names).get_or_init(|| Binding { visitor, names, in_order, next: OnceCell::new() }.into());
}

/// When it is dropped, it moves its place to the record's end.
pub(super) struct Fields<'p, 'a> {
    place: &'p mut Place<'a>,
    table: &'a Table,
    /// At the first of `rest`.
    input: Checked<'a>,
    rest: &'a [Field],
    /// The name of the first of `rest` has been handed over.
    is_named: bool,
}

impl<'p, 'a> Fields<'p, 'a> {
    /// `place` is at a value that consists of `fields`.
    #[inline(always)]
    pub(super) fn new(place: &'p mut Place<'a>, fields: &'a [Field]) -> Self {
        Self { table: place.table, input: place.input, place, rest: fields, is_named: false }
    }

    /// Offers `visit` the next field, if there is one.
    #[inline(always)]
    pub(super) fn read<T>(&mut self, visit: impl FnOnce(Value<'_, 'a>) -> Result<T>) -> Result<Option<T>> {
        let [field, rest @ ..] = self.rest else { return Ok(None) };
        let outcome = place::read(self.table, &field.node, &mut self.input, visit);
        self.rest = rest;
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(misfit) => Err(misfit.in_field(&field.name)),
        }
    }

    #[inline(always)]
    fn skip(&mut self, count: usize) {
        let (skipped, rest) = self.rest.split_at(count);
        (self.input, self.rest) = (skip::fields(self.table, skipped, self.input), rest);
    }
}

impl Drop for Fields<'_, '_> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.rest.is_empty() {
            self.skip(self.rest.len());
        }
        self.place.end_at(self.input);
    }
}

impl<'a> SeqAccess<'a> for Fields<'_, 'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.rest.first().is_some_and(|field| !field.is_wanted) {
            self.skip(count_unwanted(self.rest));
        }
        self.read(
            #[inline(always)]
            |value| seed.deserialize(value),
        )
    }

    #[inline(always)]
    fn next_element<T: serde::Deserialize<'a>>(&mut self) -> Result<Option<T>> {
        self.next_element_seed(std::marker::PhantomData)
    }
}

#[cold]
fn count_unwanted(fields: &[Field]) -> usize {
    fields.iter().take_while(|field| !field.is_wanted).count()
}

impl<'a> MapAccess<'a> for Fields<'_, 'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.is_named {
            self.skip(1);
        }
        self.is_named = !self.rest.is_empty();
        self.rest.first().map(|field| seed.deserialize(Name(&field.name))).transpose()
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        if !std::mem::take(&mut self.is_named) {
            return Err(Misfit::value_before_key());
        }
        let value = self.read(
            #[inline(always)]
            |value| seed.deserialize(value),
        );
        value?.ok_or_else(Misfit::value_before_key)
    }
}
