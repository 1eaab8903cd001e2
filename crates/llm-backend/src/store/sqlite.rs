use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, TransactionBehavior};

use super::recall::{self, Key, Policy, Shelf, is_incomplete};
use super::{Description, StoreError, json};
use crate::stack::source::Call;
use crate::{Error, ModelStack, lock};

const FORMAT: u32 = 1;
const APPLICATION: u32 = u32::from_be_bytes(*b"Doxa");
/// How long to wait for another process to finish writing.
const PATIENCE: Duration = Duration::from_secs(60);

// A call that did not complete is kept only so that a replay fails where the run did. Any later outcome replaces it.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS models (handle TEXT PRIMARY KEY, description TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS calls (
        key BLOB PRIMARY KEY, call TEXT NOT NULL, incomplete INTEGER NOT NULL, checksum BLOB NOT NULL
    );";
const KEEP_CALL: &str = "
    INSERT INTO calls VALUES (?1, ?2, ?3, ?4)
    ON CONFLICT (key) DO UPDATE SET call = ?2, incomplete = ?3, checksum = ?4 WHERE incomplete";
// A run that needs no new answer writes nothing.
const KEEP_MODEL: &str = "
    INSERT INTO models VALUES (?1, ?2) ON CONFLICT (handle) DO UPDATE SET description = ?2 WHERE description != ?2";

/// Answers in a SQLite file, keyed by the model's identity and the whole query, seed included.
///
/// Each block of answers is committed as it arrives, so a killed process loses only the calls in flight.
pub struct Store {
    path: PathBuf,
    connection: Mutex<Connection>,
}

/// A [`StoreError`] that lacks only its path.
enum Trouble {
    Sqlite(rusqlite::Error),
    Damaged(String),
    Newer(u32),
}

impl From<rusqlite::Error> for Trouble {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

impl From<serde_json::Error> for Trouble {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl Trouble {
    fn at(self, path: &Path) -> StoreError {
        let path = path.to_owned();
        match self {
            Self::Newer(format) => StoreError::Newer { path, format },
            Self::Damaged(reason) => StoreError::Damaged { path, reason },
            Self::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DiskFull) => StoreError::Full(path),
                // Without a code, a column held the wrong type. With `Unknown`, a table is missing.
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
                    StoreError::Damaged { path, reason: error.to_string() }
                }
                Some(_) => StoreError::Io { path, reason: error.to_string() },
            },
        }
    }
}

impl Store {
    /// Opens a store, and makes it and its folder if need be.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        if let Some(folder) = path.parent() {
            let made = std::fs::create_dir_all(folder);
            made.map_err(|error| StoreError::Io { path: path.to_owned(), reason: error.to_string() })?;
        }
        let store = Self::connect(path, path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        store.with(|connection| {
            if !is_set_up(connection)? {
                set_up(connection)?;
            }
            // With a write-ahead log, a power cut can lose the last answers but cannot damage the file.
            Ok(connection.pragma_update(None, "synchronous", "NORMAL")?)
        })?;
        Ok(store)
    }

    /// Opens an existing store for a replay or a dry run. Its folder may be read-only.
    pub fn open_read_only(path: &Path) -> Result<Self, StoreError> {
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        let is_whole = std::fs::metadata(log).map_or(true, |log| log.len() == 0);
        match Self::read(path, path, OpenFlags::empty()) {
            // A reader must make files beside the store, unless it vouches that nothing is writing or left unwritten.
            Err(StoreError::Io { .. }) if is_whole => {
                let escaped: String =
                    path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
                Self::read(path, Path::new(&format!("file:{escaped}?immutable=1")), OpenFlags::SQLITE_OPEN_URI)
            }
            opened => opened,
        }
    }

    fn read(path: &Path, address: &Path, flags: OpenFlags) -> Result<Self, StoreError> {
        let store = Self::connect(path, address, flags | OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        store.with(|connection| {
            if !is_set_up(connection)? {
                // An empty file is an empty store, as one killed while it was being made may be.
                *connection = Connection::open_in_memory()?;
                connection.execute_batch(SCHEMA)?;
            }
            Ok(())
        })?;
        Ok(store)
    }

    /// A model that gives the stored answers of the one last used under `handle`, and stops at any it lacks.
    pub fn replay(self: Arc<Self>, handle: &str) -> Result<ModelStack, Error> {
        let models = self.with(|connection| {
            let mut statement = connection.prepare("SELECT description FROM models ORDER BY handle")?;
            let rows = statement.query_map([], |row| row.get::<_, String>(0))?;
            rows.map(|row| Ok(serde_json::from_str(&row?)?)).collect::<Result<Vec<Description>, Trouble>>()
        })?;
        let path = self.path.clone();
        Ok(recall::replay(&models[Description::position(models.iter(), handle, &path)?], self, &path))
    }

    fn connect(path: &Path, address: &Path, flags: OpenFlags) -> Result<Self, StoreError> {
        let connection = Connection::open_with_flags(address, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)
            .and_then(|connection| connection.busy_timeout(PATIENCE).map(|()| connection))
            .map_err(|error| Trouble::from(error).at(path))?;
        Ok(Self { path: path.to_owned(), connection: Mutex::new(connection) })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T, Trouble>) -> Result<T, StoreError> {
        work(&mut lock(&self.connection)).map_err(|trouble| trouble.at(&self.path))
    }
}

/// Tells a store from an empty file, and refuses anything else before it can be written to.
fn is_set_up(connection: &Connection) -> Result<bool, Trouble> {
    let marks = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let marks: (i64, u32, u32) = connection.query_row(marks, [], |row| row.try_into())?;
    match marks {
        (0, 0, 0) => Ok(false),
        (application, ..) if application != i64::from(APPLICATION) => {
            Err(Trouble::Damaged("another program's database".into()))
        }
        (_, format, _) if format > FORMAT => Err(Trouble::Newer(format)),
        _ => Ok(true),
    }
}

fn set_up(connection: &mut Connection) -> Result<(), Trouble> {
    // SQLite does not wait for its turn to change the journal's mode, and another process may be here too.
    let start = Instant::now();
    while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || start.elapsed() > PATIENCE {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    transaction.execute_batch(SCHEMA)?;
    transaction.pragma_update(None, "application_id", APPLICATION)?;
    transaction.pragma_update(None, "user_version", FORMAT)?;
    Ok(transaction.commit()?)
}

/// SQLite notices a broken structure, but not a changed digit.
fn checksum(key: &Key, call: &str) -> [u8; 8] {
    let hash = blake3::keyed_hash(key, call.as_bytes());
    std::array::from_fn(|index| hash.as_bytes()[index])
}

fn find_call(connection: &Connection, key: &Key) -> Result<Option<Call>, Trouble> {
    let mut statement = connection.prepare_cached("SELECT call, checksum FROM calls WHERE key = ?1")?;
    let row: Option<(String, [u8; 8])> = statement.query_row([key], |row| row.try_into()).optional()?;
    match row {
        None => Ok(None),
        Some((call, stored)) if stored == checksum(key, &call) => Ok(Some(serde_json::from_str(&call)?)),
        Some(_) => Err(Trouble::Damaged("an answer has changed since it was stored".into())),
    }
}

impl Shelf for Store {
    fn find(&self, queries: &[(Key, String)]) -> Result<Vec<Option<Call>>, StoreError> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            queries.iter().map(|(key, _)| find_call(&transaction, key)).collect()
        })
    }

    fn keep(&self, calls: &mut [(Key, Call)]) -> Result<(), StoreError> {
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (key, call) in calls {
                let text = json(call);
                let row = (&*key, &text, is_incomplete(call), checksum(key, &text));
                if transaction.prepare_cached(KEEP_CALL)?.execute(row)? == 0
                    && let Some(first) = find_call(&transaction, key)?
                {
                    *call = first;
                }
            }
            Ok(transaction.commit()?)
        })
    }
}

impl ModelStack {
    /// Answers from `store` where it can, asks each other query once, and stores the answer as it arrives.
    /// [`Store::replay`] finds the model again by `handle`.
    pub fn with_store(self, store: Arc<Store>, handle: &str) -> Result<Self, Error> {
        let model = Description::of(&self, handle);
        let keeps = !self.is_dry_run;
        if keeps {
            store.with(|connection| Ok(connection.execute(KEEP_MODEL, (handle, json(&model)))?))?;
        }
        Ok(recall::over(self, &model, store, Policy { keeps, repeats_failed: true }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stack::source::Answer;

    #[test]
    fn a_full_disk_is_named_and_loses_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let store = Store::open(&path).unwrap();
        // SQLite reports this limit as it does a full disk.
        lock(&store.connection).pragma_update(None, "max_page_count", 8).unwrap();
        let entry =
            |number: usize| (*blake3::hash(&number.to_le_bytes()).as_bytes(), Call::free(Ok(Answer::Draw(number))));
        let (kept, error) = (0..).find_map(|number| Some((number, store.keep(&mut [entry(number)]).err()?))).unwrap();
        assert!(matches!(error, StoreError::Full(_)) && kept > 0, "{error}");

        drop(store);
        let store = Store::open(&path).unwrap();
        for (key, call) in (0..kept).map(entry) {
            assert_eq!(store.find(&[(key, String::new())]).unwrap(), [Some(call)]);
        }
        store.keep(&mut [entry(kept)]).unwrap();
    }
}
