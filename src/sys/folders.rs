//! Where rotate's own files live.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use super::native;

pub const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// A path from the environment. An empty variable counts as unset.
pub fn from_env(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn home() -> Result<PathBuf> {
    Ok(xdg()?.home_dir().to_owned())
}

pub fn state() -> Result<PathBuf> {
    // Hooks run in different folders, so a relative path is taken as relative to the home folder.
    match from_env("ROTATE_HOME") {
        Some(folder) if folder.is_absolute() => Ok(folder),
        Some(folder) => Ok(home()?.join(folder.strip_prefix("~").unwrap_or(&folder))),
        None => xdg().map(|base| join(base.state_dir().unwrap_or_else(|| base.data_dir()), "rotate")),
    }
}

pub fn user_settings() -> Result<PathBuf> {
    Ok(join(xdg()?.config_dir(), "rotate/config.json"))
}

/// The local marketplace that `rotate install` registers.
pub fn marketplace() -> Result<PathBuf> {
    Ok(join(xdg()?.data_dir(), "rotate/marketplace"))
}

/// An id for a folder that stays the same when it is moved: its number in the file system and its creation time. The
/// number alone would not do, because it is soon reused.
pub fn mark(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    Some(format!("{}@{}", native::folder_number(folder, &metadata)?, super::clock::millis(metadata.created().ok()?)))
}

/// Whether `folder` is the one that was at `old_path`, perhaps moved. A move to another disk changes the [`mark`], so
/// the same folder name counts too.
pub fn is_same(old_path: &Path, old_mark: Option<&str>, folder: &Path) -> bool {
    old_path == folder
        || (old_mark.is_some() && old_mark == mark(folder).as_deref())
        || (old_path.file_name() == folder.file_name() && !old_path.exists())
}

/// The defaults are written with `/`, so the path is put together anew with this system's separator.
fn join(base: PathBuf, name: &str) -> PathBuf {
    base.join(name).components().collect()
}

/// rotate uses Linux's usual folders on every system, as Claude Code does.
fn xdg() -> Result<impl BaseStrategy> {
    etcetera::base_strategy::Xdg::new().context("cannot find the home folder")
}
