//! Sources, and the readers and scans that turn them into records.
//!
//! Data goes one way, and each part uses only those before it:
//!
//! | Part | Gives |
//! |---|---|
//! | `remote`, `fileset` | open **files**, each held to the version that was listed |
//! | `catalog`, `definition` | a [`Source`]: files, a range, and the schema to read them by |
//! | `file` | a range's **blocks**, loaded a group at a time and **decoded** into batches |
//! | `driver` | the one loop that **claims** what was decoded, and moves the read-ahead on |
//! | `reader`, `scan` | that loop on the caller's thread, or over several threads that decode |
//!
//! Only demand goes back: through `file::Assignment`, a decoder asks the driver where its range now ends, and says
//! which bytes it no longer needs.

mod block_list;
mod catalog;
mod create;
mod damage;
mod definition;
mod descriptor;
mod driver;
mod file;
mod fileset;
mod for_command;
mod for_python;
mod inspect;
mod reader;
mod remote;
mod scan;

pub use block_list::BlockList;
pub use damage::Damage;
pub use definition::Source;
pub use reader::{Control, HeldBlock, Reader, Record, RecordBlock, Records};
pub use scan::{BatchReader, Scan, ScanControl};
