//! The answers that take long: they read much of a transcript, or run git.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::memo::Memo;
use super::sessions::{LegId, format, host_of, leg_id};
use super::transcript::LiveTranscript;
use crate::handover::{History, RecoveredSession};
use crate::host::{self, history, spending};
use crate::rescue::{self, Saved, progress, recovery};
use crate::rotation::*;
use crate::sys::git;
use crate::working_set::WorkingSet;
use crate::{savings, settings};

/// How long a log is searched for its first prompt.
const FIRST_PROMPT_PATIENCE: Duration = Duration::from_millis(200);

pub struct LiveHistory<'a> {
    transcript: Rc<LiveTranscript<'a>>,
    known: Known,
}

/// Slow answers are kept, so that a decision which has to be made again costs little.
#[derive(Default)]
struct Known {
    heads: Memo<PathBuf, Option<GitHead>>,
    uncommitted: Memo<PathBuf, Result<Vec<String>, String>>,
    committed: Memo<Vec<String>, Option<Vec<String>>>,
    working_sets: Memo<(LegId, Option<TranscriptMark>), WorkingSet>,
    hosts_summaries: Memo<(SessionId, u64), Option<(String, TranscriptMark)>>,
    histories: Memo<LegId, History>,
    spent: Memo<LegId, Vec<Spent>>,
    savings: OnceCell<String>,
    saving_percents: Memo<Vec<PathBuf>, Option<f64>>,
    /// All of a log's chains share one time limit.
    savings_deadline: OnceCell<Instant>,
    commits: Memo<(PathBuf, Millis), Option<Vec<Commit>>>,
    rests: Memo<Unread, History>,
    first_prompts: Memo<SessionId, Option<String>>,
    recovered: Memo<SessionId, RecoveredSession>,
}

impl<'a> LiveHistory<'a> {
    pub fn new(transcript: Rc<LiveTranscript<'a>>) -> Self {
        Self { transcript, known: Known::default() }
    }
}

impl HistoryFacts for LiveHistory<'_> {
    fn summary(&self, session: &Session) -> History {
        let Some(reader) = host_of(session) else { return History::default() };
        self.transcript.catch_up_if_due(session);
        let read = || {
            history::read(format(session), reader, &session.transcript, &session.origin, settings::history_patience())
        };
        self.known.histories.get(leg_id(session), read)
    }

    fn working_set(&self, session: &Session, ended: Option<TranscriptMark>) -> WorkingSet {
        self.transcript.catch_up_if_due(session);
        let read = || host::working_set::read(format(session), &session.transcript, session.origin.began(), ended);
        self.known.working_sets.get((leg_id(session), ended), read)
    }

    fn hosts_summary(&self, session: &Session, offset: u64) -> Option<(String, TranscriptMark)> {
        let read = || host::working_set::summary_since(format(session), &session.transcript, offset);
        self.known.hosts_summaries.get((session.id.clone(), offset), read)
    }

    fn read_on(&self, unread: &Unread) -> History {
        let Some(host) = host::named(&unread.host) else { return History::default() };
        let origin = Origin::at(unread.from);
        let read =
            || history::read(host.transcript_format(), host, &unread.transcript, &origin, settings::history_patience());
        self.known.rests.get(unread.clone(), read)
    }

    fn first_prompt(&self, session: &Session) -> Option<String> {
        self.known.first_prompts.get(session.id.clone(), || match self.transcript.bytes(session) {
            0 => self.recover(session).history.messages.into_iter().next().map(|message| message.text),
            _ => recovery::first_prompt(rescue::archive_of(&session.host)?, &session.transcript, FIRST_PROMPT_PATIENCE),
        })
    }

    fn recover(&self, session: &Session) -> RecoveredSession {
        let Some(archive) = rescue::archive_of(&session.host) else { return RecoveredSession::default() };
        let saved = Saved::new(archive, session.id.clone(), session.transcript.clone());
        let deadline = Instant::now() + 2 * settings::history_patience();
        self.known.recovered.get(session.id.clone(), || recovery::gather(&saved, Some(deadline), &progress::none))
    }

    fn spent(&self, session: &Session) -> Vec<Spent> {
        self.known.spent.get(leg_id(session), || {
            let deadline = Instant::now() + settings::history_patience();
            spending::read(format(session), &session.transcript, session.origin.began(), deadline).unwrap_or_default()
        })
    }

    fn savings(&self, session: &Session, budget: Option<u64>) -> String {
        let estimate = || {
            let setup = savings::Setup::of(session, &settings::of(session), budget);
            let deadline = Instant::now() + 2 * settings::history_patience();
            savings::estimate(&savings::recent_transcripts(), &setup, Some(deadline), &progress::none).text()
        };
        self.known.savings.get_or_init(estimate).clone()
    }

    fn saving_percent(&self, session: &Session, budget: Option<u64>, transcripts: &[PathBuf]) -> Option<f64> {
        let deadline = *self.known.savings_deadline.get_or_init(|| Instant::now() + settings::history_patience());
        self.known.saving_percents.get(transcripts.to_vec(), || {
            savings::of_chain(transcripts, &savings::Setup::of(session, &settings::of(session), budget), Some(deadline))
        })
    }

    fn commits(&self, project: &Path, since: Millis) -> Option<Vec<Commit>> {
        self.git_head(project)?;
        self.known.commits.get((project.to_owned(), since), || git::commits_since(project, since))
    }

    fn git_head(&self, project: &Path) -> Option<GitHead> {
        self.known.heads.get(project.to_owned(), || git::head(project))
    }

    fn uncommitted_files(&self, project: &Path) -> Result<Vec<String>, String> {
        self.known.uncommitted.get(project.to_owned(), || git::uncommitted(project))
    }

    fn committed_files(&self, project: &Path, commits: &[Commit]) -> Option<Vec<String>> {
        let hashes = Vec::from_iter(commits.iter().map(|commit| commit.hash.clone()));
        self.known.committed.get(hashes.clone(), || git::files_in(project, &hashes))
    }
}
