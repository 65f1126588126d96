//! Checks `session.db`, in which Copilot keeps a session's todos.

use std::path::Path;

use rusqlite::{Connection, ErrorCode, OpenFlags};

/// A database that is missing, busy or waiting for a rollback does not count as corrupt.
pub fn is_corrupt(database: &Path) -> bool {
    let check = || {
        let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))
    };
    match database.is_file().then(check) {
        None => false,
        Some(Ok(verdict)) => verdict != "ok",
        Some(Err(error)) => {
            matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
        }
    }
}
