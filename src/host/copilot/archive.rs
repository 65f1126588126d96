//! The sessions that Copilot keeps.

use std::path::PathBuf;

use anyhow::Result;

use super::Copilot;
use crate::host::saved::Archive;
use crate::rotation::SessionId;
use crate::sys::{files, folders};

pub fn root() -> Result<PathBuf> {
    folders::from_env("COPILOT_HOME").map_or_else(|| Ok(folders::home()?.join(".copilot")), Ok)
}

pub fn transcript_of(session: &SessionId) -> Result<PathBuf> {
    Ok(root()?.join(format!("session-state/{session}/events.jsonl")))
}

impl Archive for Copilot {
    fn logs(&self) -> Vec<(SessionId, PathBuf)> {
        let folders = root().into_iter().flat_map(|root| files::entries(&root.join("session-state")));
        let ids = folders.filter_map(|folder| SessionId::try_from(folder.file_name()?.to_str()?.to_owned()).ok());
        ids.filter_map(|id| Some((id.clone(), transcript_of(&id).ok()?))).collect()
    }
}
