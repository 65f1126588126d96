//! The files beside a Copilot log.

use std::path::Path;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::kinds::{DB_CORRUPT, STALE_LOCK};
use super::usage;
use super::workspace::{self, Known};
use crate::host::repair::{Content, FileChange, Findings};

pub fn examine(
    folder: &Path,
    session: &str,
    known: &Known,
    moved_to: Option<&Path>,
    findings: &mut Findings,
) -> Vec<FileChange> {
    let mut changes = Vec::from_iter(workspace::examine(folder, session, known, moved_to, findings));
    let stale = usage::stale_locks(folder);
    if !stale.is_empty() {
        findings.add(&STALE_LOCK, None);
    }
    changes.extend(stale.into_iter().map(|path| FileChange { path, content: Content::Gone }));
    if is_corrupt(&folder.join("session.db")) {
        findings.add(&DB_CORRUPT, None);
    }
    changes
}

/// One that is busy, or that waits for a rollback, is not.
fn is_corrupt(database: &Path) -> bool {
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
