//! How the pieces of state are grouped: by leg, by session and by chain.

use std::path::{Path, PathBuf};

use super::attempt::Attempts;
use super::budget::ChainBudget;
use super::guard::Guard;
use super::handover::{Handover, KnownFile};
use super::inbox::Inbox;
use super::lifecycle::{Attendance, Lifecycle};
use super::lineage::Lineage;
use super::meter::{Meter, Start};
use super::origin::Origin;
use super::pins::Pins;
use super::request::Request;
use super::streak::Streak;
use super::words::Words;
use crate::handover::{FILE_PREFIX, FOLDER};
use crate::rotation::budget::{Budget, HostLimits};
use crate::rotation::carry_over::Autopilot;
use crate::rotation::id::SessionId;
use crate::rotation::settings::MethodInUse;
use crate::rotation::values::HostProcess;

/// One of the host's sessions: one id and one transcript. What stands here ends with `/clear`.
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub id: SessionId,
    pub host: String,
    pub project: PathBuf,
    /// Identifies the project's folder, even after it is moved to another place on its disk.
    pub project_mark: Option<String>,
    /// Where the host was started, relative to the project. Empty for its root.
    pub subfolder: PathBuf,
    pub transcript: PathBuf,
    pub process: Option<HostProcess>,
    pub attendance: Attendance,
    pub limits: HostLimits,
    pub budget: Option<Budget>,
    /// As of the last prompt. Only a hook can find it out, so it is kept for `rotate status`.
    pub method: Option<MethodInUse>,
    /// The sessions in the last list that the user saw, which `/rotate resume N` refers to.
    pub last_list: Vec<SessionId>,

    pub lifecycle: Lifecycle,
    pub lineage: Lineage,
    pub file: KnownFile,
    pub inbox: Inbox,
    pub attempts: Attempts,
    pub autopilot: Autopilot,

    pub leg: Leg,
    pub chain: Chain,
}

/// One context, from its start to the handover that ends it. A swap starts a new leg in the same session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Leg {
    pub origin: Origin,
    pub meter: Meter,
    pub guard: Guard,
    pub request: Request,
    pub handover: Option<Handover>,
}

impl Leg {
    /// The size below which no handover is asked for. A leg that began with one gets room first. Otherwise it could hand
    /// over at once, and so on for ever.
    pub fn room_ends_at(&self, tokens: u64, min_work_tokens: u64) -> u64 {
        let Start::FromHandover(start) = self.meter.start() else { return 0 };
        // Claude Code stops a turn after three swaps in a row that came within two model calls of the one before. A leg
        // that has to grow before it is asked takes at least three.
        start.unwrap_or(tokens).saturating_add(min_work_tokens.max(u64::from(self.origin.is_swap())))
    }
}

/// What all the legs that rotations link have in common. A delivery passes it on to the next leg.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    pub pins: Pins,
    pub streak: Streak,
    /// The session whose handover this one took last.
    pub previous_session: Option<SessionId>,
    pub words: Words,
    pub budget: ChainBudget,
    /// Names the stored entries of the legs just before this one. They name the rest of the log.
    pub log: Vec<String>,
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
            process: None,
            attendance: Attendance::Interactive,
            limits: HostLimits::default(),
            budget: None,
            method: None,
            last_list: Vec::new(),
            lifecycle: Lifecycle::default(),
            lineage: Lineage::default(),
            file: KnownFile::default(),
            inbox: Inbox::default(),
            attempts: Attempts::default(),
            autopilot: Autopilot::default(),
            leg: Leg::default(),
            chain: Chain::default(),
        }
    }

    pub fn handover(&self) -> Option<&Handover> {
        self.leg.handover.as_ref()
    }

    pub fn has_ready_handover(&self) -> bool {
        self.handover().is_some_and(Handover::is_ready)
    }

    /// Whether it has a handover that was written in this very worktree.
    pub fn has_handover_of(&self, project: &Path) -> bool {
        self.handover().is_some_and(|handover| handover.content().project == project)
    }

    /// The id of its present leg's handover, as lists show it. A session that has only one leg needs no number.
    pub fn handover_id(&self) -> SessionId {
        if self.leg.origin.is_swap() { self.id.of_leg(self.leg.origin.number()) } else { self.id.clone() }
    }

    /// The id of the record that holds the leg before the present one.
    pub fn previous_leg(&self) -> Option<SessionId> {
        self.leg.origin.is_swap().then(|| self.id.of_leg(self.leg.origin.number() - 1))
    }

    pub fn handover_path(&self) -> PathBuf {
        crate::paths::join(&self.project, FOLDER).join(format!("{FILE_PREFIX}{}.md", self.id))
    }

    /// Whether it worked in the folder with this mark, whatever that folder's name was at the time.
    pub fn worked_in(&self, project_mark: Option<&str>) -> bool {
        project_mark.is_some() && self.project_mark.as_deref() == project_mark
    }
}
