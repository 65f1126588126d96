//! One of the host's sessions: who it is, and where and how it runs. Facts are asked about this.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::id::SessionId;
use super::lifecycle::{Attendance, Lifecycle};
use super::limits::HostLimits;
use super::lineage::Lineage;
use super::origin::Origin;
use super::source::Source;
use super::values::{HostProcess, Millis};
use crate::handover::{FILE_PREFIX, FOLDER};

/// It has one id and one transcript, and ends with `/clear`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub host: String,
    pub project: PathBuf,
    /// Identifies the project's folder, even after it is moved to another place on its disk.
    pub project_mark: Option<String>,
    /// Where the host was started, relative to the project. Empty for its root.
    pub subfolder: PathBuf,
    pub transcript: PathBuf,
    /// The time of the transcript's first row. If it has a later one some day, it was deleted and begun again.
    pub transcript_began: Option<Millis>,
    pub process: Option<HostProcess>,
    pub attendance: Attendance,
    pub limits: HostLimits,
    pub lifecycle: Lifecycle,
    pub lineage: Lineage,
    /// Where its present leg began.
    pub origin: Origin,
}

impl Session {
    pub fn new(id: SessionId, host: &str, project: PathBuf, transcript: PathBuf) -> Self {
        Self {
            id,
            host: host.to_owned(),
            project,
            project_mark: None,
            subfolder: PathBuf::new(),
            transcript,
            transcript_began: None,
            process: None,
            attendance: Attendance::Interactive,
            limits: HostLimits::default(),
            lifecycle: Lifecycle::default(),
            lineage: Lineage::default(),
            origin: Origin::default(),
        }
    }

    pub fn source(&self) -> Source {
        Source::Live(self.id.clone())
    }

    pub fn present_leg(&self) -> Source {
        Source::Leg(self.id.clone(), self.origin.number())
    }

    pub fn previous_leg(&self) -> Option<Source> {
        self.origin.is_swap().then(|| Source::Leg(self.id.clone(), self.origin.number() - 1))
    }

    /// The id of its present leg's handover, as lists show it. A session that has only one leg needs no number.
    pub fn handover_id(&self) -> Source {
        if self.origin.is_swap() { self.present_leg() } else { self.source() }
    }

    /// Where its host was started.
    pub fn start_folder(&self) -> PathBuf {
        self.project.join(&self.subfolder)
    }

    /// The file in which its agent writes.
    pub fn handover_path(&self) -> PathBuf {
        self.path_of(&self.source())
    }

    /// The file of one of its handovers.
    pub fn path_of(&self, source: &Source) -> PathBuf {
        crate::paths::join(&self.project, FOLDER).join(format!("{FILE_PREFIX}{source}.md"))
    }

    /// Whether it worked in the folder with this mark, whatever that folder's name was at the time.
    pub fn worked_in(&self, project_mark: Option<&str>) -> bool {
        project_mark.is_some() && self.project_mark.as_deref() == project_mark
    }
}
