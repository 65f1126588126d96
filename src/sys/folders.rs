//! Where rotate's own files live.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

/// A path from the environment. An empty variable counts as unset.
pub fn from_env(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn home() -> Result<PathBuf> {
    Ok(platform()?.home_dir().to_owned())
}

pub fn state() -> Result<PathBuf> {
    // Hooks run in different folders, so a relative path is taken as relative to the home folder.
    match from_env("ROTATE_HOME") {
        Some(folder) if folder.is_absolute() => Ok(folder),
        Some(folder) => Ok(home()?.join(folder.strip_prefix("~").unwrap_or(&folder))),
        None => platform().map(|base| base.state_dir().unwrap_or_else(|| base.data_dir()).join("rotate")),
    }
}

pub fn user_settings() -> Result<PathBuf> {
    Ok(platform()?.config_dir().join("rotate/config.json"))
}

/// The local marketplace that `rotate install` registers.
pub fn marketplace() -> Result<PathBuf> {
    Ok(platform()?.data_dir().join("rotate/marketplace"))
}

/// An id for a folder that stays the same when it is moved: its inode number and its creation time. The number alone
/// would not do, because it is soon reused.
pub fn mark(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    Some(format!("{}@{}", metadata.ino(), super::millis(metadata.created().ok()?)))
}

/// Whether `now` is the folder that was at `then`, perhaps moved. A move to another disk changes the [`mark`], so the
/// same folder name counts too.
pub fn is_same(then: &Path, then_mark: Option<&str>, now: &Path) -> bool {
    let looks_alike =
        || then.file_name() == now.file_name() || (then_mark.is_some() && then_mark == mark(now).as_deref());
    then == now || (!then.exists() && looks_alike())
}

fn platform() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().context("cannot find the home folder")
}
