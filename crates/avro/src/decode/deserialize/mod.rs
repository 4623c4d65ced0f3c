//! Decodes a checked record straight into a serde type.
//!
//! A type gets the values that `apache_avro::from_value` would give it, but strings and bytes are borrowed.
//!
//! Strings are not checked for UTF-8 again, so soundness rests on one rule: **every input is at the start of a value
//! of the node that it is paired with.** A caller's `Deserialize` may ignore a value, stop early, swallow an error or
//! catch a panic. So a position only ever moves together with its node, and `place::read` steps over what was left.

mod checked;
mod deserializer;
mod enums;
mod fields;
mod items;
mod logical;
mod misfit;
mod name;
mod place;
mod skip;
mod table;
mod visitors;

use serde::Deserialize;

use self::checked::Checked;
use self::place::{Place, Value};
pub(crate) use self::table::Table;
use crate::error::{Error, Result};
use crate::stack;

/// The record at the start of `bytes`. An error passes through `locate` here, which saves moving a large `T` again.
///
/// # Safety
/// The record is valid in the table's schema, and so its strings are UTF-8.
#[inline(always)]
pub(crate) unsafe fn deserialize<'a, T: Deserialize<'a>>(
    table: &'a Table,
    bytes: &'a [u8],
    locate: impl FnOnce(Error) -> Error,
) -> Result<T> {
    let place = Place { table, node: &table.root, input: Checked::new(bytes) };
    if table.is_shallow { whole(place, locate) } else { with_enough_stack(place, locate) }
}

#[inline(always)]
fn whole<'a, T: Deserialize<'a>>(mut place: Place<'a>, locate: impl FnOnce(Error) -> Error) -> Result<T> {
    let table = place.table;
    table.begin_record();
    match T::deserialize(Value(&mut place)) {
        // The type may have swallowed the error.
        _ if table.is_overdrawn() => Err(locate(table.refusal())),
        Ok(value) => Ok(value),
        Err(misfit) => Err(locate(misfit.into_error(std::any::type_name::<T>()))),
    }
}

/// Guards in our own recursion would not do: serde buffers the values of untagged and flattened types, and then
/// recurses through them alone.
#[inline(never)]
fn with_enough_stack<'a, T: Deserialize<'a>>(place: Place<'a>, locate: impl FnOnce(Error) -> Error) -> Result<T> {
    let levels = || skip::levels(place.table, place.node, place.input);
    stack::or_error(|| stack::with_room(levels(), || whole(place, std::convert::identity))).map_err(locate)
}
