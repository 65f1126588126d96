//! What a rescue asks of a session's own database.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::host::copilot::database::connect;

/// A database that is missing, busy or waiting for a rollback does not count as corrupt.
pub fn is_corrupt(database: &Path) -> bool {
    if !database.is_file() {
        return false;
    }
    match quick_check(database) {
        Ok(verdict) => verdict != "ok",
        Err(error) => matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)),
    }
}

fn quick_check(database: &Path) -> rusqlite::Result<String> {
    connect(database)?.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
}

/// The names of the tables that the agent made.
pub fn other_tables(database: &Path) -> rusqlite::Result<Vec<String>> {
    let connection = connect(database)?;
    let mut query = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")?;
    let mut tables: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    tables.retain(|name| !is_hosts_table(name));
    Ok(tables)
}

fn is_hosts_table(name: &str) -> bool {
    matches!(name, "todos" | "todo_deps")
        || ["factory_", "workflow_", "sqlite_"].iter().any(|start| name.starts_with(start))
}
