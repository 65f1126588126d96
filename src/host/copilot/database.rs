//! A session's own database, in which the agent keeps its todos and other tables.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::rotation::Todo;

pub fn connect(database: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(std::time::Duration::from_secs(1))?;
    Ok(connection)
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
    let rows = todos.query_map([], |row| {
        let id: String = row.get(0)?;
        let depends_on = blockers.query_map([&id], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(Todo { id, title: row.get(1)?, description: row.get(2)?, status: row.get(3)?, depends_on })
    });
    rows?.collect()
}
