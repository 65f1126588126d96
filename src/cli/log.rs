//! `rotate log [SESSION]`

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::{Finish, Format, current_project, record_of};
use crate::live_facts::LiveFacts;
use crate::rotation::chain::{Compaction, HandedOn, LegEnding, Spending};
use crate::rotation::commands::chain_log::{ChainLog, LogTotals, LoggedLeg};
use crate::rotation::commands::log;
use crate::rotation::commands::log_text::NO_WORK;
use crate::rotation::{Commit, Millis, Place, SessionId, Source, find_session};
use crate::settings;
use crate::store::Store;

pub fn run(choice: Option<&str>, all: bool, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let live = LiveFacts::new(&store, None);
    let project = current_project()?;
    let settings = settings::load(&project);
    let facts = live.facts(&settings);
    let records = live.records();
    let last = match choice {
        Some(choice) => {
            let named = record_of(&store, &find_session(store.session_ids(), choice)?)?;
            Some(log::end_of_chain(named, &records, facts))
        }
        None => log::latest_chain(&project, &records, facts),
    };
    let log = match last {
        Some(last) => ChainLog::up_to(last.clone(), &records, live.facts(&settings::of(last.session()))),
        None => ChainLog {
            project,
            legs: Vec::new(),
            has_gap: false,
            not_rotated: None,
            last_answer: None,
            saving_percent: None,
        },
    };
    format.print(&Report::of(&log), || {
        if log.legs.is_empty() { NO_WORK.into() } else { log::text(&log, all, Place::Shell, &records, facts) }
    })?;
    Ok(Finish::Success)
}

/// Scripts rely on these names. `null` means that something is not known.
#[derive(Serialize)]
pub struct Report<'a> {
    project: &'a Path,
    goal: Option<&'a str>,
    earlier_legs_missing: bool,
    legs: Vec<LegReport<'a>>,
    not_rotated: Option<&'a str>,
    last_answer: Option<&'a str>,
    totals: TotalsReport,
    saving_percent: Option<f64>,
}

#[derive(Serialize)]
struct LegReport<'a> {
    /// In the chain.
    number: usize,
    session: &'a SessionId,
    /// In the session.
    leg: u32,
    host: &'a str,
    began_at_ms: Option<Millis>,
    ended_at_ms: Option<Millis>,
    #[serde(flatten)]
    spending: SpendingReport,
    commits: Option<Vec<CommitReport<'a>>>,
    files: Option<&'a [String]>,
    compactions: Vec<CompactionReport>,
    handover: Option<HandedOnReport<'a>>,
    ending: &'static str,
    reopen: String,
}

#[derive(Serialize)]
struct SpendingReport {
    model_calls: Option<u64>,
    subagent_calls: Option<u64>,
    input_tokens: Option<u64>,
    cached_tokens: Option<u64>,
    output_tokens: Option<u64>,
    peak_tokens: Option<u64>,
}

#[derive(Serialize)]
struct CommitReport<'a> {
    hash: &'a str,
    subject: &'a str,
}

#[derive(Serialize)]
struct CompactionReport {
    at_ms: Millis,
    tokens_before: Option<u64>,
}

#[derive(Serialize)]
struct HandedOnReport<'a> {
    id: &'a Source,
    first_step: &'a str,
    /// `rotate show` still has it.
    kept: bool,
}

#[derive(Serialize)]
struct TotalsReport {
    duration_ms: Option<Millis>,
    #[serde(flatten)]
    spending: SpendingReport,
    commits: Option<usize>,
    files: Option<usize>,
    compactions: usize,
}

impl<'a> Report<'a> {
    pub fn of(log: &'a ChainLog) -> Self {
        let LogTotals { duration, spending, commits, files, compactions } = log.totals();
        let spending = SpendingReport::of(spending.as_ref());
        Self {
            project: &log.project,
            goal: log.goal(),
            earlier_legs_missing: log.has_gap,
            legs: (1..).zip(&log.legs).map(|(number, leg)| LegReport::of(number, leg)).collect(),
            not_rotated: log.not_rotated.as_deref(),
            last_answer: log.last_answer.as_deref(),
            saving_percent: log.saving_percent,
            totals: TotalsReport { duration_ms: duration, spending, commits, files, compactions },
        }
    }
}

impl<'a> LegReport<'a> {
    fn of(number: usize, LoggedLeg { entry, kept }: &'a LoggedLeg) -> Self {
        let commit = |commit: &'a Commit| CommitReport { hash: &commit.hash, subject: &commit.subject };
        let compaction = |compaction: &Compaction| CompactionReport {
            at_ms: compaction.at,
            tokens_before: Some(compaction.tokens_before).filter(|tokens| *tokens > 0),
        };
        let handover =
            |HandedOn { id, first_step, .. }: &'a HandedOn| HandedOnReport { id, first_step, kept: kept.is_some() };
        Self {
            number,
            session: &entry.session,
            leg: entry.leg,
            host: &entry.host,
            began_at_ms: entry.began,
            ended_at_ms: entry.ended,
            spending: SpendingReport::of(entry.spending.as_ref()),
            commits: entry.commits.as_ref().map(|commits| commits.iter().map(commit).collect()),
            files: entry.files.as_deref(),
            compactions: entry.compactions.iter().map(compaction).collect(),
            handover: entry.handed_on.as_ref().map(handover),
            ending: match entry.ending {
                LegEnding::Swap => "in_place",
                LegEnding::OwnClear => "automatic_clear",
                LegEnding::UsersClear => "clear",
                LegEnding::Resumed => "resumed",
                LegEnding::Rebuilt => "rebuilt",
                LegEnding::Plan => "plan",
                LegEnding::Open => "open",
                LegEnding::PerhapsOpen => "perhaps_open",
                LegEnding::UsageLimit => "usage_limit",
                LegEnding::Closed => "closed",
                LegEnding::Died => "died",
            },
            reopen: entry.reopening(),
        }
    }
}

impl SpendingReport {
    fn of(spending: Option<&Spending>) -> Self {
        let tokens = spending.filter(|spending| spending.input > 0);
        Self {
            model_calls: spending.map(|spending| spending.calls),
            subagent_calls: spending.map(|spending| spending.subagent_calls),
            input_tokens: tokens.map(|tokens| tokens.input),
            cached_tokens: tokens.map(|tokens| tokens.cached),
            output_tokens: tokens.map(|tokens| tokens.output),
            peak_tokens: tokens.map(|tokens| tokens.peak).filter(|peak| *peak > 0),
        }
    }
}
