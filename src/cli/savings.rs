//! `rotate savings [PATH...]`

use std::path::PathBuf;

use anyhow::Result;

use super::{Finish, Format, current_project, current_settings};
use crate::rescue::progress;
use crate::savings::{self, Setup};

pub fn run(paths: &[PathBuf], format: Format) -> Result<Finish> {
    let settings = current_settings()?;
    let files = if paths.is_empty() { savings::recent_transcripts() } else { savings::transcripts_in(paths)? };
    let setup = Setup::new(&settings, &current_project()?);
    let report = savings::estimate(&files, &setup, None, &progress::bar);
    format.print(&report, || report.text())?;
    Ok(Finish::Success)
}
