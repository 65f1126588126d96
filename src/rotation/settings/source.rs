//! Where a setting's value comes from.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub enum SettingSource {
    UserFile(PathBuf),
    ProjectFile(PathBuf),
    Variable(String),
}

impl SettingSource {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::UserFile(path) | Self::ProjectFile(path) => Some(path),
            Self::Variable(_) => None,
        }
    }

    pub fn is_project(&self) -> bool {
        matches!(self, Self::ProjectFile(_))
    }
}

impl Display for SettingSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UserFile(path) | Self::ProjectFile(path) => path.display().fmt(formatter),
            Self::Variable(name) => name.fmt(formatter),
        }
    }
}
