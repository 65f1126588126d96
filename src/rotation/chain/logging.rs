//! Works out the log's entry for a session's present leg, from its transcript and from git.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::log_entry::{Compaction, HandedOn, LegEnding, LogEntry, Spending};
use super::state::Chain;
use crate::handover::secrets::clip;
use crate::handover::{Claims, FOLDER};
use crate::paths;
use crate::rotation::base::{Commit, Facts, Millis, ModelCall, Session, Source, Spent};
use crate::rotation::note::{Content, other_worktree_in_use};
use crate::text::printable;

/// One commit can add a whole tree of another project's files.
const MAX_FILES: usize = 10_000;

pub struct PresentLeg {
    /// The entry of the previous leg, if that can now be completed with calls that were written late.
    pub completed: Option<LogEntry>,
    pub entry: LogEntry,
}

pub fn handed_on(content: &Content, id: Source) -> HandedOn {
    let first_step = Claims::of(&content.text).first_step();
    HandedOn { id, written: content.written.at, goal: clip(&content.goal, 200), first_step }
}

impl PresentLeg {
    /// `written` is the handover that the leg's own agent wrote, and `handed_on` the one that goes on from it.
    pub fn read(
        session: &Session,
        chain: &Chain,
        written: Option<&Content>,
        handed_on: Option<HandedOn>,
        ending: LegEnding,
        facts: Facts,
    ) -> Self {
        let origin = &session.origin;
        let before: Vec<LogEntry> = chain.log.iter().filter_map(|key| facts.shelved(key)).collect();
        let is_first = chain.previous.is_none() && !origin.is_swap();
        // A fork's transcript may start with a copy of legs that have their own entries.
        let since =
            if is_first { before.iter().filter_map(|entry| entry.ended).max().unwrap_or(0) } else { origin.began().at };
        let history = facts.history.summary(session);
        let spent = if history.gap.is_none() { facts.history.spent(session) } else { Vec::new() };
        let (calls, late_calls): (Vec<_>, Vec<_>) = model_calls(&spent).partition(|call| call.at > since);

        let previous = before.iter().find(|entry| entry.session == session.id && entry.leg + 1 == origin.number());
        let completed = previous.and_then(|entry| with_late_calls(entry.clone(), &late_calls));

        let typed_at = history.messages.iter().filter_map(|message| message.at).filter(|at| *at > since);
        let called_at = calls.iter().map(|call| call.at);
        let began = if origin.is_swap() { Some(since) } else { typed_at.chain(called_at.clone()).min() };
        // A rebuilt handover was written long after its leg.
        let written_at = handed_on.as_ref().filter(|_| ending != LegEnding::Rebuilt).map(|handover| handover.written);
        let ended = called_at.chain(written_at).max();

        let worktree = match written {
            Some(content) => content.worktree.clone(),
            None => other_worktree_in_use(session, facts),
        };
        let root = worktree.as_ref().unwrap_or(&session.project);
        let mut commits = commits_between(began, ended, root, facts);
        // Git counts in seconds, so a commit at the end of the leg before can seem to be this one's too. It has to go
        // here, since a stored entry does not say which of its files came from which commit.
        let other_legs = before.iter().filter(|entry| entry.session != session.id || entry.leg != origin.number());
        let logged: HashSet<_> = other_legs.flat_map(|entry| &entry.commits).flatten().map(|one| &one.hash).collect();
        commits.iter_mut().for_each(|commits| commits.retain(|commit| !logged.contains(&commit.hash)));
        let committed = facts.history.committed_files(root, commits.as_deref().unwrap_or_default());
        let files = committed.filter(|_| history.gap.is_none()).map(|files| changed_files(&history.edits, files, root));
        let entry = LogEntry {
            earlier: chain.log.clone(),
            follows_gap: chain.log.is_empty() && !is_first,
            session: session.id.clone(),
            leg: origin.number(),
            host: session.host.clone(),
            began,
            ended,
            spending: calls.into_iter().map(Spending::of).reduce(Spending::plus),
            compactions: compactions(&spent, since),
            commits,
            files,
            handed_on,
            ending,
            transcript: Some(session.transcript.clone()),
            made_at: Some(facts.now),
        };
        Self { completed, entry }
    }

    /// Stores the entry, and returns its key.
    pub fn keep(mut self, facts: Facts) -> String {
        self.entry.earlier.extend(self.completed.map(|completed| facts.new_items.add(&completed)));
        facts.new_items.add(&self.entry)
    }
}

fn model_calls(spent: &[Spent]) -> impl Iterator<Item = &ModelCall> {
    spent.iter().filter_map(|spent| if let Spent::Call(call) = spent { Some(call) } else { None })
}

fn commits_between(began: Option<Millis>, ended: Option<Millis>, root: &Path, facts: Facts) -> Option<Vec<Commit>> {
    let ended = ended?;
    let mut commits = facts.history.commits(root, began?)?;
    commits.retain(|commit| commit.at <= ended);
    Some(commits)
}

/// A host writes its transcript late, so a swap may not have seen the last model calls of the leg that it ended.
/// `None` if the entry has them all.
fn with_late_calls(entry: LogEntry, calls: &[&ModelCall]) -> Option<LogEntry> {
    let (last_at, last_id) = entry.spending.clone().map_or((entry.began?, String::new()), |seen| seen.last_call);
    let late = calls.iter().filter(|call| call.at > last_at && call.id != last_id);
    let late = late.map(|call| Spending::of(call)).reduce(Spending::plus)?;
    Some(LogEntry { spending: Some(entry.spending.clone().unwrap_or_default().plus(late)), ..entry })
}

/// The leg's compactions. Only one after a model call counts, since a host may record the swap that began the leg as a
/// compaction too.
fn compactions(spent: &[Spent], since: Millis) -> Vec<Compaction> {
    let mut size = None;
    let mut found = Vec::new();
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
