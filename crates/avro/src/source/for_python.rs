//! What the Python package needs of a source for polars, Dask and pickles. None of it is part of the API.

use std::sync::Arc;

use super::definition::Source;
use crate::error::Result;
use crate::schema::{PartitionKey, Schema};
use crate::stack;
use crate::storage::partition_folders;

#[doc(hidden)]
impl Source {
    /// A pinned source that decodes only those of its columns that are among `names`. Its descriptor has them all.
    pub fn only_columns(&self, names: &[String]) -> Result<Self> {
        let narrowed = stack::or_error(|| self.catalog().only_columns(names, &self.files))?;
        Ok(Self { pinned: narrowed.map(Arc::new).or_else(|| self.pinned.clone()), ..self.clone() })
    }

    /// The partition columns of a pinned source that no field can override, each with its value in every file.
    pub fn partition_values(&self) -> Result<Vec<(PartitionKey, Vec<Option<String>>)>> {
        let own = self.catalog().full().and_then(Schema::root_record).map_or(&[][..], |record| &record.fields);
        let folders = Vec::from_iter(self.files()?.iter().map(|file| partition_folders(&file.path)));
        let values = |key: &PartitionKey| {
            let in_each = folders.iter().map(|all| all.iter().find(|folder| folder.key == key.name)?.value.clone());
            (key.clone(), in_each.collect())
        };
        let is_added = |key: &&PartitionKey| own.iter().all(|field| field.name != key.name);
        Ok(self.partition_keys()?.iter().filter(is_added).map(values).collect())
    }

    /// The options that its descriptor leaves out.
    pub fn credentials(&self) -> Vec<(String, String)> {
        self.files.opener().options.access().credentials()
    }
}
