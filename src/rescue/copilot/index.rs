//! Copilot's shared index, which keeps a session's turns after its transcript has gone.

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::{Connection, Row};
use tempfile::TempDir;

use crate::handover::{MessageKind, RecoveredSession};
use crate::host::copilot::{paths, prompt};
use crate::host::history::Reading;
use crate::host::wire::millis;
use crate::rescue::archive::{Archive, Indexed, Saved};
use crate::rotation::{Cause, Command, Prompt, SessionId};
use crate::sys::files;

/// How many checkpoints a recovery reads.
pub const CHECKPOINTS: usize = 3;
const NAME: &str = "session-store.db";
/// A long checkpoint loses its middle, so what matters most comes last.
const CHECKPOINT_PARTS: [&str; 6] =
    ["overview", "history", "important_files", "technical_details", "work_done", "next_steps"];

pub struct Index {
    connection: Connection,
    _copy: TempDir,
}

impl Index {
    /// Opens a copy: all of the content may be in the `-wal` file, and SQLite cannot read that without writing beside
    /// it.
    pub fn open() -> Result<Option<Self>> {
        let root = paths::root()?;
        let copy = files::private_temporary_folder()?;
        if !copy_if_there(&root, NAME, copy.path())? {
            return Ok(None);
        }
        copy_if_there(&root, &format!("{NAME}-wal"), copy.path())?;
        Ok(Some(Self { connection: Connection::open(copy.path().join(NAME))?, _copy: copy }))
    }

    pub fn sessions(&self, archive: &'static dyn Archive) -> Result<Vec<Indexed>> {
        let mut sessions = Vec::new();
        for [id, folder, updated] in self.rows("SELECT id, cwd, updated_at FROM sessions", [])? {
            let Ok(id) = SessionId::try_from(id) else { continue };
            let transcript = paths::transcript_of(&id)?;
            sessions.push(Indexed {
                saved: Saved::new(archive, id, transcript),
                folder: (!folder.is_empty()).then(|| folder.into()),
                last_active: millis(Some(&updated)),
            });
        }
        Ok(sessions)
    }

    pub fn read(&self, id: &SessionId, reading: &mut Reading, recovered: &mut RecoveredSession) -> Result<bool> {
        let id = [id.to_string()];
        let turns = self.rows(
            "SELECT user_message, assistant_response FROM turns WHERE session_id = ? ORDER BY turn_index",
            id.clone(),
        )?;
        let is_known = !turns.is_empty();
        for [asked, reply] in turns {
            match prompt::classify(&asked) {
                Prompt::Input(Cause::Prompt) | Prompt::Command(Command::Write { .. }) => {
                    reading.prompted(MessageKind::Prompt, asked, None);
                }
                // rotate has answered this itself.
                Prompt::Command(_) => continue,
                _ => {}
            }
            // These turns have no times, so each reply has to mark the messages before it as answered.
            if !reply.is_empty() {
                for message in reading.chronicle.history.messages.iter_mut().rev().take_while(|last| last.is_open) {
                    message.is_open = false;
                }
            }
            reading.chronicle.turn_ended(reply, None);
        }
        for [path] in self.rows("SELECT file_path FROM session_files WHERE session_id = ? ORDER BY id", id.clone())? {
            reading.chronicle.edited(path.into());
        }
        let checkpoints = format!(
            "SELECT title, {} FROM checkpoints WHERE session_id = ? ORDER BY checkpoint_number DESC LIMIT {CHECKPOINTS}",
            CHECKPOINT_PARTS.join(", ")
        );
        for [title, parts @ ..] in self.rows::<7>(&checkpoints, id)? {
            let parts = CHECKPOINT_PARTS.iter().zip(parts).filter(|(_, text)| !text.is_empty());
            recovered
                .summaries
                .push((format!("checkpoint {title}"), parts.map(|(name, text)| format!("{name}: {text}\n")).collect()));
        }
        Ok(is_known)
    }

    fn rows<const N: usize>(&self, query: &str, values: impl rusqlite::Params) -> Result<Vec<[String; N]>> {
        let mut statement = self.connection.prepare(query)?;
        let rows = statement.query_map(values, |row| Ok(std::array::from_fn(|column| text_in(row, column))))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

/// A value that is not text is returned as an empty string.
fn text_in(row: &Row, column: usize) -> String {
    String::from_utf8_lossy(row.get_ref_unwrap(column).as_bytes().unwrap_or_default()).into_owned()
}

/// Copies a file from one folder to another. Returns false if there is no such file.
fn copy_if_there(from: &Path, name: &str, to: &Path) -> Result<bool> {
    let path = from.join(name);
    match files::open(&path).and_then(|mut file| io::copy(&mut file, &mut files::append(&to.join(name))?)) {
        Ok(_) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}
