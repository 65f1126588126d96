//! The chain's log. Each leg's entry is stored when the leg ends, and names the entries before it. A session names the
//! newest ones of its chain, so the log outlives the handovers, and goes only with the chain's last record.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::folders::other_worktree_in_use;
use super::{Step, reviewed};
use crate::handover::secrets::clip;
use crate::handover::{Claims, FOLDER};
use crate::paths;
use crate::rotation::messages::{self, clearing};
use crate::rotation::state::attempt::{Attempt, AttemptStage};
use crate::rotation::*;
use crate::text::{digest, printable};

/// One commit can add a whole tree of another project's files.
const MAX_FILES: usize = 10_000;

impl Step<'_> {
    /// Continues the log of the session whose work this one takes over.
    pub(super) fn inherit_log(&mut self, source: &Session, ending: LegEnding) {
        let keys = match source.id.original() {
            _ if source.id == self.session.id || source.id.is_import() => return,
            // That leg's entry was stored at its swap.
            _ if source.id.leg().is_some() => source.chain.log.clone(),
            Some(id) => {
                let original = self.facts.store.session(&id).unwrap_or_else(|| Session { id, ..source.clone() });
                vec![self.save_log_entry(&original, handed_on(source, source.handover_id()), LegEnding::Rebuilt)]
            }
            None if ending == LegEnding::Plan => vec![self.save_log_entry(source, None, ending)],
            None => vec![self.save_log_entry(source, handed_on(source, source.handover_id()), ending)],
        };
        self.session.chain.log.extend(keys);
    }

    /// For a fork. Its parent's present leg goes on in both, so that has no entry yet.
    pub(super) fn inherit_ended_legs(&mut self, parent: &Session) {
        let (completed, _) = present_leg(parent, None, LegEnding::Open, self.facts);
        let completed = completed.map(|entry| self.store_log_entry(entry));
        self.session.chain.log.extend(parent.chain.log.iter().cloned().chain(completed));
    }

    /// Stores the entry of a leg whose swap is being ordered. It counts only once the swap has been made.
    pub(super) fn log_leg_before_swap(&mut self) {
        let session = self.session.clone();
        let handed_on = handed_on(&session, session.id.of_leg(session.leg.origin.number()));
        let key = self.save_log_entry(&session, handed_on, LegEnding::Swap);
        if let Some(handover) = &mut self.session.leg.handover {
            handover.set_log_entry(key);
        }
    }

    /// Returns the key of the entry for the session's present leg.
    fn save_log_entry(&mut self, session: &Session, handed_on: Option<HandedOn>, ending: LegEnding) -> String {
        let (completed, mut entry) = present_leg(session, handed_on, ending, self.facts);
        entry.earlier.extend(completed.map(|completed| self.store_log_entry(completed)));
        self.store_log_entry(entry)
    }

    fn store_log_entry(&mut self, entry: LogEntry) -> String {
        let key = digest(format!("{entry:?}").as_bytes());
        self.save(Save::LogEntry(key.clone(), Box::new(entry)));
        key
    }

    pub(super) fn show_log(&mut self, choice: Option<&str>, all: bool) {
        let (project, facts) = (&self.session.project, self.facts);
        let ids = || recent_sessions(project, facts).into_iter().map(|session| session.id);
        let last = match choice {
            Some(choice) => match find_session(ids(), choice) {
                Ok(id) => facts.store.session(&id).map(|session| end_of_chain(session, facts)),
                Err(error) => return self.answer(messages::log::no_such_session(&error.to_string())),
            },
            None if has_worked(self.session, facts) => Some(self.session.clone()),
            // Someone who has just opened the host wants to know what happened before.
            None => latest_chain(project, facts),
        };
        let text = |last| log_text(&chain_log(last, &self.out.saves, facts, self.settings), all, facts);
        let answer = last.map_or(messages::log::NO_WORK.into(), text);
        self.answer(answer);
    }
}

fn handed_on(source: &Session, id: SessionId) -> Option<HandedOn> {
    let content = source.handover()?.content();
    let first_step = Claims::of(&content.text).first_step();
    Some(HandedOn { id, written: content.written.at, goal: clip(&content.goal, 200), first_step })
}

/// Reads the entry of the session's present leg. Before it comes the entry of the previous leg, if that can now be
/// completed with late calls.
fn present_leg(
    session: &Session,
    handed_on: Option<HandedOn>,
    ending: LegEnding,
    facts: Facts,
) -> (Option<LogEntry>, LogEntry) {
    let (origin, chain) = (&session.leg.origin, &session.chain);
    let before: Vec<_> = chain.log.iter().filter_map(|key| facts.store.log_entry(key)).collect();
    let since = match chain.previous_session {
        // A fork's transcript may start with a copy of legs that have their own entries.
        None if !origin.is_swap() => before.iter().filter_map(|entry| entry.ended).max().unwrap_or(0),
        _ => origin.began().at,
    };
    let history = facts.history.summary(session);
    let spent = if history.gap.is_none() { facts.history.spent(session) } else { Vec::new() };
    let calls = || spent.iter().filter_map(|spent| if let Spent::Call(call) = spent { Some(call) } else { None });

    let is_previous = |entry: &LogEntry| entry.session == session.id && entry.leg + 1 == origin.number();
    let previous = before.into_iter().find(is_previous);
    let completed = previous.and_then(|entry| with_late_calls(entry, calls().filter(|call| call.at <= since)));

    let own_calls = || calls().filter(|call| call.at > since);
    let times = history.messages.iter().filter_map(|message| message.at).chain(own_calls().map(|call| call.at));
    let began = if origin.is_swap() { Some(since) } else { times.filter(|at| *at > since).min() };
    // A rebuilt handover was written long after its leg.
    let written = handed_on.as_ref().filter(|_| ending != LegEnding::Rebuilt).map(|handover| handover.written);
    let ended = own_calls().map(|call| call.at).chain(written).max();
    let worktree = match session.handover() {
        Some(handover) => handover.content().worktree.clone(),
        None => other_worktree_in_use(session, facts),
    };
    let root = worktree.as_ref().unwrap_or(&session.project);
    let commits: Option<Vec<_>> = began.zip(ended).and_then(|(began, ended)| {
        let commits = facts.history.commits(root, began)?;
        Some(commits.into_iter().filter(|commit| commit.at <= ended).collect())
    });
    let committed = facts.history.committed_files(root, commits.as_deref().unwrap_or_default());
    let entry = LogEntry {
        earlier: chain.log.clone(),
        follows_gap: chain.log.is_empty() && (chain.previous_session.is_some() || origin.is_swap()),
        session: session.id.clone(),
        leg: origin.number(),
        host: session.host.clone(),
        began,
        ended,
        spending: own_calls().map(Spending::of).reduce(Spending::plus),
        compactions: compactions(&spent, since),
        commits,
        files: committed
            .filter(|_| history.gap.is_none())
            .map(|committed| changed_files(&history.edits, committed, root)),
        handed_on,
        ending,
    };
    (completed, entry)
}

/// A host writes its transcript late, so a swap may not have seen the last model calls of the leg that it ended.
/// `None` if the entry has them all.
fn with_late_calls<'a>(entry: LogEntry, calls: impl Iterator<Item = &'a ModelCall>) -> Option<LogEntry> {
    let (last_at, last_id) = entry.spending.clone().map_or((entry.began?, String::new()), |seen| seen.last_call);
    let late = calls.filter(|call| call.at > last_at && call.id != last_id).map(Spending::of).reduce(Spending::plus)?;
    Some(LogEntry { spending: Some(entry.spending.clone().unwrap_or_default().plus(late)), ..entry })
}

/// Those that follow a model call of the leg. A host may record the swap that began it as a compaction too.
fn compactions(spent: &[Spent], since: Millis) -> Vec<Compaction> {
    let (mut size, mut found) = (None, Vec::new());
    for each in spent {
        match each {
            Spent::Call(call) if call.at > since => size = call.size.or(size),
            Spent::Call(_) => {}
            Spent::Compaction(at) => {
                found.extend(size.take().map(|tokens_before| Compaction { at: *at, tokens_before }))
            }
        }
    }
    found
}

fn changed_files(edits: &[PathBuf], committed: Vec<String>, project: &Path) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut files: Vec<_> = edits.iter().filter_map(|path| paths::within(path, project)).chain(committed).collect();
    files.retain(|path| !Path::new(path).starts_with(FOLDER) && seen.insert(paths::comparable(path).into_owned()));
    files.iter().take(MAX_FILES).map(|path| printable(&clip(path, 300))).collect()
}

/// The entries under these keys and all before them, oldest first. `None` stands for one that cannot be read.
fn stored_entries(keys: &[String], read: impl Fn(&str) -> Option<LogEntry>) -> Vec<Option<LogEntry>> {
    enum Next {
        Read(String),
        Take(Box<LogEntry>),
    }
    let (mut entries, mut seen) = (Vec::new(), HashSet::new());
    let mut stack: Vec<_> = keys.iter().rev().cloned().map(Next::Read).collect();
    while let Some(next) = stack.pop() {
        match next {
            Next::Take(entry) => entries.push(Some(*entry)),
            Next::Read(key) if seen.insert(key.clone()) => match read(&key) {
                Some(entry) => {
                    let earlier = entry.earlier.clone();
                    stack.push(Next::Take(Box::new(entry)));
                    stack.extend(earlier.into_iter().rev().map(Next::Read));
                }
                None => entries.push(None),
            },
            Next::Read(_) => {}
        }
    }
    entries
}

/// `unsaved` is what the present event has yet to store.
pub fn chain_log(last: Session, unsaved: &[Save], facts: Facts, settings: &Settings) -> ChainLog {
    let last = reviewed(last, facts, settings);
    let ending = match facts.liveness_of(&last) {
        _ if facts.transcript.is_at_usage_limit(&last) => LegEnding::UsageLimit,
        Liveness::Running => LegEnding::Open,
        Liveness::Unknown => LegEnding::PerhapsOpen,
        Liveness::Ended if last.process.is_some() && !last.lifecycle.has_ended() => LegEnding::Died,
        Liveness::Ended => LegEnding::Closed,
    };
    let (completed, present) = present_leg(&last, handed_on(&last, last.handover_id()), ending, facts);
    let stored = stored_entries(&last.chain.log, |key| {
        let just_saved = unsaved.iter().find_map(|save| match save {
            Save::LogEntry(saved, entry) if saved == key => Some(*entry.clone()),
            _ => None,
        });
        just_saved.or_else(|| facts.store.log_entry(key))
    });
    let is_lost = stored.contains(&None);
    let all: Vec<_> = stored.into_iter().flatten().chain(completed).chain([present]).collect();

    // A leg that was completed, or was handed over twice, has several entries. The last one knows the most.
    let mut seen = HashSet::new();
    let is_new = |entry: &LogEntry| seen.insert((entry.session.to_string(), entry.leg));
    let mut entries: Vec<_> = all.into_iter().rev().filter(is_new).collect();
    entries.reverse();
    // Git counts in seconds, so two legs may both have seen a commit.
    let mut hashes = HashSet::new();
    for commits in entries.iter_mut().filter_map(|entry| entry.commits.as_mut()) {
        commits.retain(|commit| hashes.insert(commit.hash.clone()));
    }

    let has_failed = |attempt: &&Attempt| {
        matches!(attempt.stage, AttemptStage::Failed { .. }) && attempt.started_at >= last.leg.origin.began().at
    };
    ChainLog {
        has_gap: is_lost || entries.iter().any(|entry| entry.follows_gap),
        legs: entries.into_iter().map(|entry| LoggedLeg { kept: kept(&entry, &last, facts), entry }).collect(),
        not_rotated: last.attempts.latest().filter(has_failed).map(clearing::outcome),
        project: last.project,
    }
}

/// The leg's handover may have been pruned, or replaced by a later one.
fn kept(entry: &LogEntry, last: &Session, facts: Facts) -> Option<KeptHandover> {
    let HandedOn { id, written, .. } = entry.handed_on.as_ref()?;
    let record = |id: SessionId| if id == last.id { Some(last.clone()) } else { facts.store.session(&id) };
    let handover = record(id.clone()).or_else(|| record(id.session()))?.leg.handover?;
    let taker = handover.delivery().and(handover.delivered_to()).cloned();
    (handover.content().written.at == *written).then(|| KeptHandover { state: handover.state_name(), taker })
}

/// The log as the user reads it. After a session that never rotated, it names the project's latest chain that did.
pub fn log_text(log: &ChainLog, all: bool, facts: Facts) -> String {
    let recent = if log.legs.len() == 1 { recent_sessions(&log.project, facts) } else { Vec::new() };
    let other = recent.iter().find(|session| !session.chain.log.is_empty());
    messages::log::text(log, all, other.map(|session| &session.id), &facts.host.time_zone())
}

fn has_worked(session: &Session, facts: Facts) -> bool {
    let has_taken_over = !session.chain.log.is_empty() || session.chain.previous_session.is_some();
    has_taken_over || session.handover().is_some() || facts.transcript.usage(session).is_some()
}

/// Newest first, without the records that only hold a rebuilt or imported handover.
fn recent_sessions(project: &Path, facts: Facts) -> Vec<Session> {
    let recent = facts.store.recent_sessions(project).into_iter().map(|(session, _)| session);
    recent.filter(|session| !session.id.is_reconstruction() && !session.id.is_import()).collect()
}

/// The last session of the chain that has worked most recently in this worktree, or else in another of the repository's.
pub fn latest_chain(project: &Path, facts: Facts) -> Option<Session> {
    let mut recent = recent_sessions(project, facts);
    recent.sort_by_key(|session| session.project != project);
    Some(end_of_chain(recent.into_iter().find(|session| has_worked(session, facts))?, facts))
}

/// The session in which this one's work went on last. Where the chain has branched, it is the latest branch.
pub fn end_of_chain(mut last: Session, facts: Facts) -> Session {
    let sessions_before = |session: &Session| -> Vec<_> {
        stored_entries(&session.chain.log, |key| facts.store.log_entry(key))
            .into_iter()
            .flatten()
            .map(|entry| entry.session)
            .collect()
    };
    let mut others = recent_sessions(&last.project, facts);
    loop {
        let passed = sessions_before(&last);
        others.retain(|other| other.id != last.id && !passed.contains(&other.id));
        match others.iter().find(|other| sessions_before(other).contains(&last.id)) {
            Some(later) => last = later.clone(),
            None => return last,
        }
    }
}
