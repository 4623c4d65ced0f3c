//! Finds the schema that a mark names, and numbers the marks that have been met.

use std::collections::HashMap;
use std::sync::Arc;

use super::framing::{Form, Mark, Payload};
use super::known::{Known, Shelf, Store};
use super::registry::Registry;
use crate::error::{Error, Result};
use crate::options::{DecoderOptions, Framing, ParsedOptions};
use crate::schema::Kind;

const RECENT_BITS: u32 = 8;

/// The schema of one mark.
pub(super) struct Writer {
    pub(super) known: Known,
    /// Confluent's serializers write plain `bytes` without their length.
    pub(super) lacks_length: bool,
}

pub(super) struct Writers {
    pub(super) all: Vec<Writer>,
    by_mark: HashMap<Mark, usize>,
    /// In front of `by_mark`. With a search, messages of several writers would each mispredict a branch.
    recent: Box<[Option<(Mark, usize)>; 1 << RECENT_BITS]>,
    /// A schema may be added at any time, so these are asked for again in the next call.
    unknown: HashMap<Mark, Error>,
    is_bare: bool,
    pub(super) given: Shelf,
    stored: Shelf,
    store: Option<Store>,
    is_stock_fresh: bool,
    pub(super) registry: Option<Registry>,
    pub(super) is_cancelled: Box<dyn Fn() -> bool + Send>,
    limits: Arc<ParsedOptions>,
}

impl Writers {
    pub(super) fn new(options: &DecoderOptions, store: Option<Store>, limits: &Arc<ParsedOptions>) -> Result<Self> {
        let (is_bare, registry) = (options.checked()?.0.framing == Framing::Bare, Registry::new(options)?);
        let given = Shelf::given(options, limits)?;
        if is_bare && (given.outermost().len() != 1 || registry.is_some()) {
            let count = given.outermost().len();
            return Err(Error::argument(format!(
                "framing=bare needs one writer schema and no registry; it has {count}"
            )));
        }
        if given.all.is_empty() && registry.is_none() && store.is_none() {
            return Err(Error::argument("decoding needs schemas: set schema_registry or writer_schemas"));
        }
        Ok(Self {
            all: Vec::new(),
            by_mark: HashMap::new(),
            recent: Box::new([None; _]),
            unknown: HashMap::new(),
            is_bare,
            given,
            stored: Shelf::default(),
            store: store.filter(|_| !is_bare),
            is_stock_fresh: false,
            registry,
            is_cancelled: Box::new(|| false),
            limits: limits.clone(),
        })
    }

    pub(super) fn begin_call(&mut self) {
        self.unknown.clear();
        self.is_stock_fresh = false;
    }

    /// The number of a message's writer, and its record. `None` for a tombstone.
    #[inline(always)]
    pub(super) fn identify<'a>(&mut self, payload: &Payload<'a>) -> Result<Option<(usize, &'a [u8])>> {
        let Some(data) = payload.data else { return Ok(None) };
        let (mark, record) = if self.is_bare { (Mark::BARE, data) } else { Mark::of(data, payload.header)? };
        if record.len() > self.limits.max_block_bytes.min(i32::MAX as usize) {
            return Err(Error::limit("the message is too large", "max_block_bytes", self.limits.max_block_bytes));
        }
        let place = ((mark.number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - RECENT_BITS)) as usize;
        match self.recent[place] {
            Some((recent, writer)) if recent == mark => Ok(Some((writer, record))),
            _ => self.number(mark, place).map(|writer| Some((writer, record))),
        }
    }

    #[cold]
    fn number(&mut self, mark: Mark, place: usize) -> Result<usize> {
        if !self.by_mark.contains_key(&mark) {
            self.unknown.get(&mark).cloned().map_or(Ok(()), Err)?;
            let known = self.find(mark).inspect_err(|error| drop(self.unknown.insert(mark, error.clone())))?;
            let is_bytes = matches!(known.schema[known.schema.root].kind, Kind::Bytes);
            self.by_mark.insert(mark, self.all.len());
            self.all.push(Writer { known, lacks_length: is_bytes && matches!(mark.form, Form::Id | Form::Guid) });
        }
        Ok(self.recent[place].insert((mark, self.by_mark[&mark])).1)
    }

    fn find(&mut self, mark: Mark) -> Result<Known> {
        let unknown = |advice| Error::damaged(format!("unknown schema: none has the {mark}")).with_advice(advice);
        match (mark.form, &mut self.registry) {
            (Form::Bare, _) => Ok(self.given.outermost()[0].clone()),
            (Form::Fingerprint, _) => match self.given.find(mark)? {
                Some(known) => Ok(known.clone()),
                None => self.stored()?.find(mark)?.cloned().ok_or_else(|| unknown("add its schema to writer_schemas")),
            },
            (_, Some(registry)) => registry.schema_of(mark, &*self.is_cancelled),
            (_, None) => Err(unknown("set schema_registry or, if messages have no mark, framing=bare")),
        }
    }

    /// As they were at some time in this call.
    pub(super) fn stored(&mut self) -> Result<&Shelf> {
        if let Some(store) = self.store.as_ref().filter(|_| !self.is_stock_fresh) {
            self.stored.restock(store(&*self.is_cancelled)?, &self.limits)?;
            self.is_stock_fresh = true;
        }
        Ok(&self.stored)
    }
}
