//! A chain's legs, put together from the log's entries and the present leg's transcript.

use std::collections::HashSet;
use std::path::PathBuf;

use super::savings;
use crate::rotation::base::{Facts, Liveness, Millis, Session, SessionId, Source, oldest_first};
use crate::rotation::chain::{HandedOn, LegEnding, LogEntry, PresentLeg, Spending};
use crate::rotation::note::Handover;
use crate::rotation::records::{Record, Records};
use crate::rotation::switch::{AttemptStage, to_user};

/// A chain's legs, oldest first, up to the present leg of one session.
pub struct ChainLog {
    pub project: PathBuf,
    pub legs: Vec<LoggedLeg>,
    /// Some earlier legs are missing.
    pub has_gap: bool,
    /// Why the last leg did not rotate, if it tried to.
    pub not_rotated: Option<String>,
    /// The start of the reply with which the agent last ended a turn.
    pub last_answer: Option<String>,
    /// An estimate of what the present settings save on this work, against the host's compaction.
    pub saving_percent: Option<f64>,
}

pub struct LoggedLeg {
    pub entry: LogEntry,
    /// Its handover is still there to be shown.
    pub kept: Option<KeptHandover>,
}

pub struct KeptHandover {
    pub state: &'static str,
    /// The session whose delivery is kept with it.
    pub taker: Option<SessionId>,
}

/// The sums of what is known.
pub struct LogTotals {
    pub duration: Option<Millis>,
    pub spending: Option<Spending>,
    pub commits: Option<usize>,
    /// Each counts once.
    pub files: Option<usize>,
    pub compactions: usize,
}

impl ChainLog {
    pub fn up_to(last: Record, records: &Records, facts: Facts) -> Self {
        let last = last.reviewed(facts);
        let PresentLeg { completed, entry } =
            last.work.present_leg(last.work.handed_on(), how_it_stands(last.session(), facts), facts);
        let stored = stored_entries(&last, facts);
        let is_lost = stored.contains(&None);
        let entries = each_once(stored.into_iter().flatten().chain(completed).chain([entry]).collect());
        let attempt =
            last.switch.attempts.latest().filter(|attempt| attempt.started_at >= last.session().origin.began().at);
        Self {
            saving_percent: savings::of_chain(&entries, &last, records, facts),
            has_gap: is_lost || entries.iter().any(|entry| entry.follows_gap),
            legs: entries.into_iter().map(|entry| LoggedLeg { kept: kept(&entry, &last, records), entry }).collect(),
            not_rotated: attempt
                .filter(|attempt| matches!(attempt.stage, AttemptStage::Failed { .. }))
                .map(to_user::outcome),
            last_answer: last_answer(&last, records, facts),
            project: last.work.session.project,
        }
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &LogEntry> {
        self.legs.iter().map(|leg| &leg.entry)
    }

    /// As the newest handover states it.
    pub fn goal(&self) -> Option<&str> {
        self.entries().rev().find_map(|entry| Some(entry.handed_on.as_ref()?.goal.as_str()))
    }

    pub fn totals(&self) -> LogTotals {
        let mut files = self.entries().filter_map(|entry| entry.files.as_ref()).peekable();
        LogTotals {
            duration: self.entries().filter_map(LogEntry::duration).reduce(Millis::saturating_add),
            spending: self.entries().filter_map(|entry| entry.spending.clone()).reduce(Spending::plus),
            commits: self.entries().filter_map(|entry| Some(entry.commits.as_ref()?.len())).reduce(|sum, n| sum + n),
            files: files.peek().is_some().then(|| files.flatten().collect::<HashSet<_>>().len()),
            compactions: self.entries().map(|entry| entry.compactions.len()).sum(),
        }
    }
}

/// The entries of the legs before the session's present one, oldest first. `None` stands for one that cannot be read.
pub fn stored_entries(record: &Record, facts: Facts) -> Vec<Option<LogEntry>> {
    oldest_first(&record.work.chain.log, |key| facts.shelved(key))
}

/// A session that waits after a clear has said nothing yet, so the one before it is asked too.
fn last_answer(last: &Record, records: &Records, facts: Facts) -> Option<String> {
    let own = facts.history.summary(last.session()).last_answer;
    if own.is_some() || last.session().origin.is_swap() {
        return own;
    }
    let earlier = records.get(last.work.chain.previous.as_ref()?)?.into_record()?;
    facts.history.summary(earlier.session()).last_answer
}

fn how_it_stands(session: &Session, facts: Facts) -> LegEnding {
    match facts.liveness_of(session) {
        _ if facts.transcript.is_at_usage_limit(session) => LegEnding::UsageLimit,
        Liveness::Running => LegEnding::Open,
        Liveness::Unknown => LegEnding::PerhapsOpen,
        Liveness::Ended if session.process.is_some() && !session.lifecycle.has_ended() => LegEnding::Died,
        Liveness::Ended => LegEnding::Closed,
    }
}

pub fn each_once(all: Vec<LogEntry>) -> Vec<LogEntry> {
    // A leg that was completed, or was handed over twice, has several entries. The last one knows the most.
    let mut seen = HashSet::new();
    let mut entries: Vec<_> =
        all.into_iter().rev().filter(|entry| seen.insert((entry.session.to_string(), entry.leg))).collect();
    entries.reverse();
    // `PresentLeg::read` knows only the entries just before its own. So legs that ran side by side may still share a
    // commit, and so may the entries that an earlier release stored.
    let mut hashes = HashSet::new();
    for commits in entries.iter_mut().filter_map(|entry| entry.commits.as_mut()) {
        commits.retain(|commit| hashes.insert(commit.hash.clone()));
    }
    entries
}

fn kept(entry: &LogEntry, last: &Record, records: &Records) -> Option<KeptHandover> {
    let handover = handover_of(entry, last, records)?;
    let taker = handover.delivery().and(handover.delivered_to()).cloned();
    Some(KeptHandover { state: handover.state_name(), taker })
}

/// The leg's handover may have been pruned, or replaced by a later one.
pub fn handover_of(entry: &LogEntry, last: &Record, records: &Records) -> Option<Handover> {
    let HandedOn { id, written, .. } = entry.handed_on.as_ref()?;
    let handover_of = |source: &Source| {
        if source.is_live(&last.session().id) {
            last.handover().cloned()
        } else {
            records.get(source)?.handover().cloned()
        }
    };
    let handover = handover_of(id).or_else(|| handover_of(&id.without_leg()))?;
    (handover.content().written.at == *written).then_some(handover)
}
