//! A scheduled prompt reaches the hooks just like a typed one. Only the host's own files tell them apart.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::launch;
use super::row::Row;
use crate::host::wire::Text;
use crate::rotation::{Command, Millis, Session};
use crate::sys::{self, lines};

/// A schedule's row is written up to 0.3 s after the hook starts, and nothing shows that none will come.
const PATIENCE: Duration = Duration::from_secs(1);
/// After this long, a schedule may be repeating the line that was typed last.
const JUST_TYPED: Millis = 3000;
/// Other terminals add their lines to the same history.
const HISTORY_BYTES: u64 = 100_000;

/// A line of `history.jsonl`, from which the up arrow brings back what was typed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TypedLine {
    display: Text,
    timestamp: Millis,
    session_id: String,
}

pub fn may_have_sent(command: &Command, session: &Session) -> bool {
    was_just_typed(command, session).is_none() && has_sent_any(&session.transcript)
}

/// The host adds a command to its history before the hook runs, unless it repeats the line before it.
fn was_just_typed(command: &Command, session: &Session) -> Option<()> {
    let history = launch::config_folder()?.join("history.jsonl");
    let floor = history.metadata().ok()?.len().saturating_sub(HISTORY_BYTES);
    let of_session = |_, line: &[u8]| {
        serde_json::from_slice::<TypedLine>(line).ok().filter(|line| line.session_id == session.id.to_string())
    };
    let last = lines::find_back(&history, floor..u64::MAX, |_| false, of_session)?;
    ((0..JUST_TYPED).contains(&(sys::now() - last.timestamp)) && Command::typed(&last.display.0)? == *command)
        .then_some(())
}

/// Several schedules may fire at once, so a row does not say which prompt is its own. Any such row counts.
fn has_sent_any(transcript: &Path) -> bool {
    std::thread::sleep(PATIENCE);
    let found = lines::find_last(transcript, &["\"scheduled_task_fire\""], |line| {
        let row = Row::parse(line).filter(|row| row.subtype == Some("scheduled_task_fire"))?;
        Command::typed(&row.prompt.get()?.0)?.must_be_typed().then_some(())
    });
    found.is_some()
}
