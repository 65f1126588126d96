//! A session's own database, in which the agent keeps its todos and other tables.

use std::path::Path;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::rotation::Todo;

fn connect(database: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(std::time::Duration::from_secs(1))?;
    Ok(connection)
}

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

pub fn open_todos(database: &Path) -> rusqlite::Result<Vec<Todo>> {
    let connection = connect(database)?;
    if !connection.table_exists(None, "todos")? {
        return Ok(Vec::new());
    }
    let mut todos =
        connection.prepare("SELECT id, title, description, status FROM todos WHERE status != 'done' ORDER BY rowid")?;
    // A todo that is done is not passed on, so nothing can depend on it there.
    let mut blockers = connection.prepare(
        "SELECT depends_on FROM todo_deps JOIN todos ON id = depends_on WHERE todo_id = ? AND status != 'done' ORDER BY 1",
    )?;
    let todo = |row: &rusqlite::Row| {
        let id: String = row.get(0)?;
        let depends_on = blockers.query_map([&id], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(Todo { id, title: row.get(1)?, description: row.get(2)?, status: row.get(3)?, depends_on })
    };
    todos.query_map([], todo)?.collect()
}
