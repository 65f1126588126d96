//! How Claude Code shows which session a fork comes from, and that a clear is for an accepted plan. No payload says
//! either.

use std::path::Path;

use serde::Deserialize;

use super::launch;
use super::row::Row;
use crate::host::wire::parse_file;
use crate::rotation::{Fork, Session, SessionId};
use crate::sys::process::Process;
use crate::sys::{folders, lines};

/// Answers only for a session that `SessionStart` has called a fork, since the process keeps its flags through
/// a `/clear`.
pub fn fork(session: &Session, id: &SessionId) -> Option<Fork> {
    let at = session.lineage.unlinked_since()?;
    let parent = parent_in_job(id).or_else(|| parent_in_rows(&session.transcript)).or_else(parent_in_flags)?;
    Some(Fork { parent, at })
}

/// `/fork` starts a background session, which has a record of its own.
fn parent_in_job(fork: &SessionId) -> Option<SessionId> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Job {
        fork_session_id: SessionId,
        fork_parent_session_id: SessionId,
    }
    let job: Job = parse_file(&folders::from_env("CLAUDE_JOB_DIR")?.join("state.json"), 1_000_000)?;
    (job.fork_session_id == *fork).then_some(job.fork_parent_session_id)
}

/// `/branch` copies the rows at once, and marks each with the parent. `--fork-session` copies them only after the first
/// prompt, and marks each reply with the session that asked for it.
fn parent_in_rows(transcript: &Path) -> Option<SessionId> {
    lines::find_last(transcript, &["\"forkedFrom\"", "\"requestSessionId\""], |line| {
        let row = Row::parse(line)?;
        row.forked_from.get().map(|source| source.session_id).or(row.request_session_id.get())
    })
}

fn parent_in_flags() -> Option<SessionId> {
    let process = Process::named_by("CLAUDE_PID");
    let resumed = ["--resume", "-r"].into_iter().find_map(|name| launch::flag(process.as_ref(), name))?;
    resumed.to_owned().try_into().ok()
}

/// Whether the clear with this prompt id comes out of the dialog for a plan. The transcript looks the same if the user
/// leaves that dialog with Esc and types `/clear`, but a typed command has a prompt id of its own.
pub fn clears_for_plan(transcript: &Path, prompt_id: &str) -> bool {
    let mut has_seen_plan = false;
    let verdict = lines::find_last(transcript, &["\"isSidechain\":false"], |line| {
        let row = Row::parse(line)?;
        if has_seen_plan {
            return row.prompt_id.get().map(|id| id == prompt_id);
        }
        if row.r#type != "assistant" {
            return None;
        }
        // Within a string, the quotes would be escaped.
        has_seen_plan = lines::holds(line, &["\"name\":\"ExitPlanMode\""]);
        (!has_seen_plan).then_some(false)
    });
    verdict == Some(true)
}
