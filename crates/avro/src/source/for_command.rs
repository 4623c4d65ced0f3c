//! What the command needs of a source to describe and convert it. None of it is part of the API.

use std::sync::Arc;

use super::definition::Source;
use crate::container::Header;
use crate::decode::cell_names;
use crate::error::Result;
use crate::schema::{OutlineEntry, PartitionKey, Schema};
use crate::stack;
use crate::storage::FileInfo;

#[doc(hidden)]
impl Source {
    /// Some of its files, with its schema and partition columns.
    pub fn subset(&self, indices: &[usize]) -> Result<Self> {
        let (files, has_first) = (self.files.only(indices.iter().copied())?, indices.first() == Some(&0));
        let (range, resume) = (self.range.clone().filter(|_| has_first), self.resume.filter(|_| has_first));
        Ok(Self { files, common: Arc::default(), range, resume, ..self.clone() })
    }

    pub fn with_threads(&self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self.clone() }
    }

    pub fn has_position_columns(&self) -> bool {
        self.options().position_columns
    }

    /// Makes folders fill the schema's own fields, and add no others. `columns` may still name them.
    pub fn adding_no_partition_columns(&self) -> Self {
        let pinned = self.pinned.as_ref().map(|pinned| Arc::new(pinned.afresh(true)));
        Self { unpinned: Arc::new(self.unpinned.afresh(true)), pinned, common: Arc::default(), ..self.clone() }
    }

    /// There are none unless `partition_columns` is set.
    pub fn partition_keys(&self) -> Result<&[PartitionKey]> {
        self.files.partition_keys().map(|keys| &**keys)
    }

    /// The hidden files and folders that its locations would match otherwise.
    pub fn names_left_out(&self) -> Result<&[String]> {
        Ok(&self.files.matched()?.left_out)
    }

    /// The files that reading does not pass over, with their headers.
    pub fn headers(&self) -> Result<impl Iterator<Item = Result<(&FileInfo, Header)>>> {
        self.files.headers(usize::MAX)
    }

    /// The columns of [`Source::scan_cells`].
    pub fn cell_names(&self) -> Result<Vec<String>> {
        stack::or_error(|| match self.pin_schema()?.catalog().selected(&self.files)? {
            Some(schema) => cell_names(schema, self.options()),
            None => Ok(Vec::new()),
        })
    }

    /// The fields of a schema, which is held to the source's limits.
    pub fn outline_of(&self, schema: &str) -> Result<Vec<OutlineEntry>> {
        stack::or_error(|| Schema::parse(schema, self.options())?.outline(self.options()))
    }

    /// A schema in the form that [`Source::avro_schema`] prints.
    pub fn reprinted(&self, schema: &str) -> Result<String> {
        stack::or_error(|| Ok(Schema::parse(schema, self.options())?.to_json()))
    }
}
