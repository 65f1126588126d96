//! What a rescue asks of a session's own database.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::host::copilot::database::connect;

/// A database that is missing, busy or waiting for a rollback does not count as corrupt.
pub fn is_corrupt(database: &Path) -> bool {
    let check = || connect(database)?.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
    database.is_file()
        && match check() {
            Ok(verdict) => verdict != "ok",
            Err(error) => {
                matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
            }
        }
}

/// The names of the tables that the agent made.
pub fn other_tables(database: &Path) -> rusqlite::Result<Vec<String>> {
    let is_hosts = |name: &String| {
        ["todos", "todo_deps"].contains(&name.as_str())
            || ["factory_", "workflow_", "sqlite_"].iter().any(|start| name.starts_with(start))
    };
    let connection = connect(database)?;
    let mut tables = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")?;
    tables.query_map([], |row| row.get(0))?.filter(|name| !name.as_ref().is_ok_and(is_hosts)).collect()
}
