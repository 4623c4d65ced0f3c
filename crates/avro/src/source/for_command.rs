//! What the command needs of a source to describe and convert it. None of it is part of the API.

use std::sync::Arc;

use super::definition::Source;
use crate::container::Header;
use crate::decode::cell_names;
use crate::error::{Error, Result};
use crate::schema::{Field, OutlineEntry, PartitionKey, Schema, check_field_name};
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

    /// Fails if the options add a column that an Avro file cannot have. The source must be pinned.
    pub fn check_added_columns(&self) -> Result<()> {
        if self.options().position_columns {
            return Err(Error::argument("position_columns is not for Avro output"));
        }
        let [own, all] = [self.catalog().full(), self.catalog().selected(&self.files)?]
            .map(|schema| schema.and_then(Schema::root_record).map_or(&[][..], |record| &record.fields));
        let has = |fields: &[Field], key: &PartitionKey| fields.iter().any(|field| field.name == key.name);
        let mut added = self.partition_keys()?.iter().filter(|key| has(all, key) && !has(own, key));
        let advice = "its key=value folders can also be kept as folders, or left out with columns";
        added.try_for_each(|key| check_field_name(&key.name)).map_err(|error| error.with_advice(advice))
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
