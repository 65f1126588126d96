//! The sessions that Claude Code keeps.

use std::path::PathBuf;

use super::{Claude, launch};
use crate::host::saved::Archive;
use crate::rotation::SessionId;
use crate::sys::files;

impl Archive for Claude {
    fn logs(&self) -> Vec<(SessionId, PathBuf)> {
        let projects = launch::config_folder().into_iter().flat_map(|config| files::entries(&config.join("projects")));
        let id = |log: &PathBuf| log.file_name()?.to_str()?.strip_suffix(".jsonl")?.to_owned().try_into().ok();
        projects.flat_map(|project| files::entries(&project)).filter_map(|log| Some((id(&log)?, log))).collect()
    }
}
