//! The sessions that Claude Code keeps.

use std::path::{Path, PathBuf};

use crate::handover::RecoveredSession;
use crate::host::Host;
use crate::host::claude::row::Row;
use crate::host::claude::{Claude, launch};
use crate::rescue::archive::{Archive, Saved, name_of};
use crate::rotation::SessionId;
use crate::sys::{files, lines};

pub struct ClaudeArchive;

impl Archive for ClaudeArchive {
    fn host(&self) -> &'static dyn Host {
        &Claude
    }

    fn transcripts(&self) -> Vec<(SessionId, PathBuf)> {
        let projects = launch::config_folder().into_iter().flat_map(|config| files::entries(&config.join("projects")));
        projects
            .flat_map(|project| files::entries(&project))
            .filter_map(|path| Some((session_of(&path)?, path)))
            .collect()
    }

    fn folder(&self, saved: &Saved) -> Option<PathBuf> {
        lines::find_from(&saved.transcript, 0, &["\"cwd\""], |line| Row::parse(line)?.cwd.get())
    }

    fn salvage(&self, saved: &Saved, recovered: &mut RecoveredSession) {
        let mode = lines::find_last(&saved.transcript, &["\"permissionMode\""], |line| {
            Row::parse(line)?.permission_mode.get()
        });
        recovered.mode = (mode.as_deref() == Some("plan")).then_some("plan");
    }
}

fn session_of(transcript: &Path) -> Option<SessionId> {
    name_of(transcript).strip_suffix(".jsonl")?.to_owned().try_into().ok()
}
