//! Offers the items of an array or the entries of a map to a visitor.

use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::checked::Checked;
use super::misfit::{Misfit, Result};
use super::name::Name;
use super::place::{self, Place};
use super::table::{Node, Table, Tag};
use super::{skip, visitors};

/// `place` is at an array.
#[inline(always)]
pub(super) fn visit_seq<'a, V: Visitor<'a>>(place: &mut Place<'a>, visitor: V) -> Result<V::Value> {
    visitor.visit_seq(Items::new(place, visitors::is_for_std_collection::<V>())?)
}

/// `place` is at a map.
#[inline(always)]
pub(super) fn visit_map<'a, V: Visitor<'a>>(place: &mut Place<'a>, visitor: V) -> Result<V::Value> {
    visitor.visit_map(Items::new(place, visitors::is_for_std_collection::<V>())?)
}

/// When it is dropped, it moves its place to the list's end.
struct Items<'p, 'a> {
    place: &'p mut Place<'a>,
    table: &'a Table,
    input: Checked<'a>,
    item: &'a Node,
    /// The items of the current stretch that `input` is not past.
    left: u64,
    /// `input` is past the key of the first of those.
    is_after_key: bool,
    has_ended: bool,
    gives_hint: bool,
}

impl<'p, 'a> Items<'p, 'a> {
    #[inline(always)]
    fn new(place: &'p mut Place<'a>, gives_hint: bool) -> Result<Self> {
        let Place { table, node, mut input } = *place;
        let left = input.item_count();
        table.spend(left)?;
        Ok(Self {
            place,
            table,
            input,
            item: table.item(node),
            left,
            is_after_key: false,
            has_ended: left == 0,
            gives_hint,
        })
    }

    #[inline(always)]
    fn has_next(&mut self) -> Result<bool> {
        if self.left > 0 {
            return Ok(true);
        }
        if !self.has_ended {
            self.left = self.input.item_count();
            self.has_ended = self.left == 0;
            self.table.spend(self.left)?;
        }
        Ok(!self.has_ended)
    }

    #[inline(always)]
    fn read<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        let outcome = place::read(
            self.table,
            self.item,
            &mut self.input,
            #[inline(always)]
            |value| seed.deserialize(value),
        );
        (self.left, self.is_after_key) = (self.left - 1, false);
        outcome
    }

    #[inline(always)]
    fn skip_unread_value(&mut self) {
        if self.is_after_key {
            self.input = skip::value(self.table, self.item, self.input);
            (self.left, self.is_after_key) = (self.left - 1, false);
        }
    }

    #[inline(always)]
    fn hint(&self) -> Option<usize> {
        self.gives_hint.then_some(self.left as usize)
    }
}

impl Drop for Items<'_, '_> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.has_ended {
            self.skip_unread_value();
            self.input = skip::items(self.table, self.item, self.place.node.tag == Tag::Map, self.left, self.input);
        }
        self.place.end_at(self.input);
    }
}

impl<'a> SeqAccess<'a> for Items<'_, 'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.has_next()? { self.read(seed).map(Some) } else { Ok(None) }
    }

    #[inline(always)]
    fn next_element<T: serde::Deserialize<'a>>(&mut self) -> Result<Option<T>> {
        self.next_element_seed(std::marker::PhantomData)
    }

    #[inline(always)]
    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}

impl<'a> MapAccess<'a> for Items<'_, 'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.skip_unread_value();
        if !self.has_next()? {
            return Ok(None);
        }
        // SAFETY: only a map is offered through this trait, and the input is at the start of one of its entries.
        let key = unsafe { self.input.text() };
        self.is_after_key = true;
        seed.deserialize(Name(key)).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        if self.is_after_key { self.read(seed) } else { Err(Misfit::value_before_key()) }
    }

    #[inline(always)]
    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}
