//! Where rotate's own files live.

use std::path::PathBuf;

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
    // Hooks run in differing folders, so a relative path is taken from the home folder.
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

fn platform() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().context("cannot find the home folder")
}
