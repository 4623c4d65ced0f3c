//! Which file keeps the seen ids.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use rusqlite::types::Value;
use rusqlite::{OptionalExtension, Transaction, params_from_iter};

use crate::address::file_at;
use crate::database::{Connection, Database, Durability, Step};
use crate::options::ParsedOptions;
use crate::stop::Stop;
use rangeio_avro::{Error, ErrorKind, Result};

/// Where release 0.1.0 kept them, in the working directory.
const FIRST_RELEASES_FILE: &str = "rangeio-state.db";

#[derive(Clone)]
pub(crate) enum StateFile {
    /// The embedded log's own file, whose ids are restored together with its messages.
    InLog(Database),
    Chosen(Database),
    /// One file for the user, so that it does not matter where a reader is started.
    Users {
        file: Database,
        earlier: Option<Database>,
    },
    NoHomeFolder,
}

impl StateFile {
    pub(crate) fn choose(log_file: Option<PathBuf>, options: &ParsedOptions) -> Result<Self> {
        let at = |path: PathBuf| Database::at(&path, options.request_timeout);
        Ok(match (&options.state, log_file, users_folder()) {
            (Some(chosen), ..) => Self::Chosen(at(file_at(chosen)?)?),
            (None, Some(own), _) => Self::InLog(at(own)?),
            (None, None, Some(folder)) => {
                Self::Users { file: at(folder.join("rangeio/state.db"))?, earlier: at(FIRST_RELEASES_FILE.into()).ok() }
            }
            (None, None, None) => Self::NoHomeFolder,
        })
    }

    pub(super) fn database(&self) -> Result<&Database> {
        match self {
            Self::InLog(file) | Self::Chosen(file) | Self::Users { file, .. } => Ok(file),
            Self::NoHomeFolder => {
                Err(Error::argument("there is no home folder for the seen ids; set the option state"))
            }
        }
    }

    /// Creates the file if need be, and moves `scope` into it from the first release's.
    pub(super) fn open(&self, scope: &str, stop: &dyn Stop) -> Result<Connection> {
        let Self::Users { file, earlier } = self else { return self.database()?.connect_or_create(stop) };
        let created = file.path().parent().map(|folder| DirBuilder::new().recursive(true).mode(0o700).create(folder));
        let refused = |error| file.locate(Error::io(&error)).with_advice("set the option state to another file");
        created.transpose().map_err(refused)?;
        let mut connection = file.connect_or_create(stop)?;
        if let Some(mut earlier) = earlier.as_ref().map(|file| connect_if_present(file, stop)).transpose()?.flatten() {
            earlier.read(stop, |from| Ok(connection.write(Durability::Synced, stop, |to| adopt(scope, from, to))?))?;
        }
        Ok(connection)
    }

    /// Deletes the seen ids of a topic's subscriptions, or of one.
    pub(crate) fn forget(&self, identity: &str, subscription: Option<&str>, stop: &dyn Stop) -> Result<()> {
        let file = self.database().ok().map(|file| connect_if_present(file, stop)).transpose()?.flatten();
        let Some(mut file) = file else { return Ok(()) };
        // A scope's name is a JSON list that starts with these.
        let start = serde_json::json!(Vec::from_iter([identity].into_iter().chain(subscription))).to_string();
        let start = format!("{},", start.trim_end_matches(']'));
        file.write(Durability::Synced, stop, |file| {
            let mut tables = file.prepare(
                "SELECT name FROM sqlite_schema WHERE name IN ('sightings', 'progress', 'gaps', 'witnesses')",
            )?;
            for table in tables.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<Vec<String>>>()? {
                let scopes = "SELECT id FROM scopes WHERE instr(name, ?) = 1";
                file.execute(&format!("DELETE FROM {table} WHERE scope IN ({scopes})"), [&start])?;
            }
            Ok(())
        })
    }

    /// For a commit that has no subscriber to do it.
    pub(crate) fn sync_if_present(&self, stop: &dyn Stop) -> Result<()> {
        let file = self.database().ok().map(|file| connect_if_present(file, stop)).transpose()?.flatten();
        file.map_or(Ok(()), |mut file| sync(&mut file, stop))
    }
}

pub(super) fn sync(file: &mut Connection, stop: &dyn Stop) -> Result<()> {
    file.write(Durability::Synced, stop, |file| Ok(file.execute_batch("UPDATE syncs SET count = count + 1")?))
}

/// As the XDG Base Directory Specification has it.
fn users_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    chosen.or_else(|| Some(std::env::home_dir().filter(|home| home.is_absolute())?.join(".local/state")))
}

fn connect_if_present(file: &Database, stop: &dyn Stop) -> Result<Option<Connection>> {
    // A folder that cannot be looked into holds no ids of ours.
    match file.path().exists().then(|| file.connect(stop)) {
        Some(Err(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
        connection => connection.transpose(),
    }
}

fn adopt(scope: &str, from: &Transaction<'_>, to: &Transaction<'_>) -> Step<()> {
    let found = from.query_row("SELECT id, hash_key FROM scopes WHERE name = ?", [scope], |row| row.try_into());
    let Some((old, key)): Option<(i64, Vec<u8>)> = found.optional()? else { return Ok(()) };
    let in_use = "SELECT 1 FROM scopes JOIN progress ON scope = id WHERE name = ? AND watermark_millis > 0";
    if to.prepare(in_use)?.exists([scope])? {
        return Ok(());
    }
    // Ids that were only looked at, and never committed, are seen again with their messages.
    to.execute("UPDATE scopes SET name = 'replaced ' || id WHERE name = ? AND hash_key != ?", (scope, &key))?;
    if to.execute("INSERT OR IGNORE INTO scopes (name, hash_key) VALUES (?, ?)", (scope, key))? == 0 {
        return Ok(());
    }
    let new = to.last_insert_rowid();
    to.execute_batch("DELETE FROM sightings WHERE scope IN (SELECT id FROM scopes WHERE name = 'replaced ' || id)")?;
    for (select, insert) in [
        (
            "SELECT ?2, crc32, entries FROM sightings WHERE scope = ?1 ORDER BY id",
            "INSERT INTO sightings (scope, crc32, entries) VALUES (?, ?, ?)",
        ),
        (
            "SELECT ?2, number, next, watermark_millis FROM progress WHERE scope = ?1",
            "INSERT INTO progress VALUES (?, ?, ?, ?)",
        ),
    ] {
        let (mut select, mut insert) = (from.prepare(select)?, to.prepare(insert)?);
        let mut rows = select.query([old, new])?;
        while let Some(row) = rows.next()? {
            let values = (0..insert.parameter_count()).map(|column| row.get::<_, Value>(column));
            insert.execute(params_from_iter(values.collect::<rusqlite::Result<Vec<_>>>()?))?;
        }
    }
    Ok(())
}
