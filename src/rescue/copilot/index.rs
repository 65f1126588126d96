//! Copilot's shared index, which keeps a session's turns after its log has gone.

use std::io::{self, ErrorKind};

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
        let (root, copy) = (paths::root()?, files::private_temporary_folder()?);
        for name in [NAME.to_owned(), format!("{NAME}-wal")] {
            let copy_of = |mut file| io::copy(&mut file, &mut files::append(&copy.path().join(&name))?);
            match files::open(&root.join(&name)).and_then(copy_of) {
                Err(error) if error.kind() == ErrorKind::NotFound && name == NAME => return Ok(None),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                copied => drop(copied.with_context(|| format!("cannot read {}", root.join(name).display()))?),
            }
        }
        Ok(Some(Self { connection: Connection::open(copy.path().join(NAME))?, _copy: copy }))
    }

    pub fn sessions(&self, archive: &'static dyn Archive) -> Result<Vec<Indexed>> {
        let session = |[id, folder, updated]: [String; 3]| {
            let id = SessionId::try_from(id).ok()?;
            let saved = Saved::new(archive, id.clone(), paths::transcript_of(&id).ok()?);
            Some(Indexed {
                saved,
                folder: (!folder.is_empty()).then(|| folder.into()),
                last_active: millis(Some(&updated)),
            })
        };
        Ok(self.rows("SELECT id, cwd, updated_at FROM sessions", [])?.into_iter().filter_map(session).collect())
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

    /// A value that is not text is returned as an empty string.
    fn rows<const N: usize>(&self, query: &str, values: impl rusqlite::Params) -> Result<Vec<[String; N]>> {
        let text = |row: &Row, column| {
            String::from_utf8_lossy(row.get_ref_unwrap(column).as_bytes().unwrap_or_default()).into_owned()
        };
        let mut statement = self.connection.prepare(query)?;
        let rows = statement.query_map(values, |row| Ok(std::array::from_fn(|column| text(row, column))))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
