//! A handover with all that goes with it, whatever its source. Lists show parcels, and a fresh context takes one.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::rotation::base::{Session, Source};
use crate::rotation::chain::Chain;
use crate::rotation::note::{Content, Handover};
use crate::rotation::size::Size;
use crate::rotation::work::Work;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parcel {
    pub source: Source,
    /// The session whose work it describes, as it was at the time. A file has none.
    pub writer: Option<Session>,
    /// Where in the project the handover's relative paths may start.
    pub subfolder: PathBuf,
    pub handover: Handover,
    pub chain: Chain,
    pub size: Size,
}

impl Parcel {
    /// The handover of a session's present leg.
    pub fn of(work: &Work) -> Option<Self> {
        Some(Self {
            handover: work.handover()?.clone(),
            source: work.session.source(),
            writer: Some(work.session.clone()),
            subfolder: work.session.subfolder.clone(),
            chain: work.chain.clone(),
            size: work.size.clone(),
        })
    }

    pub fn content(&self) -> &Content {
        self.handover.content()
    }

    /// Its id, as lists show it.
    pub fn id(&self) -> Source {
        match (&self.source, &self.writer) {
            (Source::Live(_), Some(session)) => session.handover_id(),
            (source, _) => source.clone(),
        }
    }

    /// The number of its leg in its session.
    pub fn leg(&self) -> u32 {
        self.writer.as_ref().map_or(1, |session| session.origin.number())
    }

    pub fn host(&self) -> &str {
        self.writer.as_ref().map_or("file", |session| &session.host)
    }

    pub fn is_rebuilt(&self) -> bool {
        matches!(self.source, Source::Rebuilt(_))
    }

    /// Whether it was written in this very worktree.
    pub fn is_of(&self, project: &Path) -> bool {
        self.content().project == project
    }

    /// Its file in the project, if an agent wrote it.
    pub fn file(&self) -> Option<PathBuf> {
        self.writer.as_ref().filter(|_| !self.is_rebuilt()).map(|session| session.path_of(&self.source))
    }
}
