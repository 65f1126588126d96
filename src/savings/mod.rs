//! Estimates what rotating saves, by replaying transcripts once with the host's compaction and once with rotate.
//!
//! | To change | Go to |
//! |---|---|
//! | Which files are read | `find.rs` |
//! | What is taken from a transcript | `recording.rs`, and `billed` in each host's `meter.rs` |
//! | The prices, and what a rotation is charged | `replay.rs` |
//! | What is compared, and how it is printed | `report.rs` |

mod find;
mod recording;
mod replay;
mod report;

use std::path::{Path, PathBuf};
use std::time::Instant;

pub use find::{recent_transcripts, transcripts_in};
use recording::Recording;
use replay::{Policy, Prices};
pub use report::Report;

use crate::host;
use crate::rescue::progress;
use crate::rotation::guard::due;
use crate::rotation::size::Budget;
use crate::rotation::{HostLimits, Session, Settings};

/// Claude Code's transcripts name no window. With this one, it compacts at its default size.
const ASSUMED_WINDOW: u64 = 1_000_000;

/// How rotate and the hosts are set today.
#[derive(Clone)]
pub struct Setup {
    settings: Settings,
    hosts: Vec<HostSetup>,
    chains_budget: Option<u64>,
}

#[derive(Clone)]
struct HostSetup {
    name: &'static str,
    limits: HostLimits,
    points_of_models: Vec<(String, u64)>,
}

impl Setup {
    /// The hosts count as they would be started in this project.
    pub fn new(settings: &Settings, project: &Path) -> Self {
        let mut hosts = Vec::new();
        for host in host::ALL {
            let limits = HostLimits { chosen_window: host.launch(project).chosen_window, ..HostLimits::default() };
            hosts.push(HostSetup { name: host.name(), limits, points_of_models: host.points_of_models(project) });
        }
        Self { settings: settings.clone(), hosts, chains_budget: None }
    }

    /// A session knows its host's limits better than the host's settings do.
    pub fn of(session: &Session, settings: &Settings, chains_budget: Option<u64>) -> Self {
        let mut setup = Self { chains_budget, ..Self::new(settings, &session.project) };
        for host in setup.hosts.iter_mut().filter(|host| host.name == session.host) {
            host.limits = session.limits;
        }
        setup
    }

    fn with_leg_tokens(&self, tokens: u64) -> Self {
        Self { settings: Settings { leg_tokens: Some(tokens), ..self.settings.clone() }, ..self.clone() }
    }

    fn limits_of(&self, recording: &Recording) -> HostLimits {
        let Some(host) = self.hosts.iter().find(|host| host.name == recording.host.name()) else {
            return HostLimits::default();
        };
        let mut limits = host.limits;
        limits.see_window(recording.window.or(limits.window).or(Some(ASSUMED_WINDOW)));
        let of_model = host.points_of_models.iter().find(|(model, _)| recording.model.as_ref() == Some(model));
        if let Some((_, point)) = of_model.filter(|_| limits.reported_point.is_none()) {
            limits.reported_point = Some(*point);
            limits.is_point_chosen = true;
        }
        limits
    }

    fn host_alone(&self, recording: &Recording) -> Policy {
        Policy { compacts_at: recording.host.compaction_point(self.limits_of(recording)).tokens, guard: None }
    }

    fn with_rotate(&self, recording: &Recording) -> Policy {
        let limits = self.limits_of(recording);
        let budget = Budget::new(&self.settings, self.chains_budget, recording.host.compaction_point(limits));
        let guard = replay::Guard {
            budget,
            leg_tokens: due::leg_tokens(&self.settings, self.chains_budget, limits, budget),
            min_work_tokens: self.settings.min_work_tokens,
            words_chars: budget.words_limit(&self.settings),
        };
        Policy { guard: self.settings.enabled.then_some(guard), ..self.host_alone(recording) }
    }
}

/// The files that have not been read by the deadline are named as left out.
pub fn estimate(files: &[PathBuf], setup: &Setup, deadline: Option<Instant>, bar: progress::Maker) -> Report {
    let (recordings, left_out) = recording::read_all(files, deadline, bar);
    Report::new(&recordings, left_out, setup)
}

/// The percentage of one chain's cost that the present settings save, given its sessions' transcripts, oldest first.
/// `None` if one of them cannot be read by the deadline, or none shows any usage.
pub fn of_chain(transcripts: &[PathBuf], setup: &Setup, deadline: Option<Instant>) -> Option<f64> {
    let chain = recording::read_chain(transcripts, deadline)?;
    let before = replay::run(&chain, setup.host_alone(&chain), Prices::USUAL);
    let after = replay::run(&chain, setup.with_rotate(&chain), Prices::USUAL);
    report::percent_saved(before.cost, after.cost)
}
