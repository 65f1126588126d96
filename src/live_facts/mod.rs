//! Answers the rules' questions from the hosts, the store and the file system.

mod files;
mod history;
mod memo;
mod sessions;
mod transcript;

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::host::{self, Call};
use crate::rotation::*;
use crate::search;
use crate::store::{FailingCaller, Store};
use crate::sys::process::Process;
use crate::sys::{self, folders, git};
use crate::terminal::Pane;
use files::LiveFiles;
use history::LiveHistory;
use memo::Memo;
pub use sessions::model_of;
use sessions::{LegId, host_of, leg_id};
use transcript::LiveTranscript;

/// How many of the latest records, of all projects, are searched for sessions that died.
const RECENT_SESSIONS: usize = 500;

pub struct LiveFacts<'a> {
    pub store: &'a Store,
    /// `None` on the command line.
    call: Option<&'a Call>,
    runs_in_host: bool,
    pub transcript: Rc<LiveTranscript<'a>>,
    pub history: LiveHistory<'a>,
    files: LiveFiles<'a>,
    known: Known,
    reads: RefCell<Reads>,
    new_items: NewItems,
}

/// What the present decision has read of the store.
#[derive(Default)]
struct Reads {
    records: Vec<(Source, Option<Stored>)>,
    /// The session that is in front, by the session that asked.
    fronts: Vec<(SessionId, Option<ForegroundSession>)>,
}

/// Slow answers are kept, so that a decision which has to be made again costs little.
#[derive(Default)]
struct Known {
    mode: OnceCell<Mode>,
    last_reply: OnceCell<Option<String>>,
    work: OnceCell<BackgroundWork>,
    carry_over: Memo<LegId, CarryOverReading>,
    lasting_lines: Memo<LegId, Vec<u64>>,
    pane_obstacle: OnceCell<Option<Obstacle>>,
    search: OnceCell<String>,
    recent: Memo<PathBuf, Vec<(Record, Millis)>>,
}

impl<'a> LiveFacts<'a> {
    pub fn new(store: &'a Store, call: Option<&'a Call>) -> Self {
        let transcript = Rc::new(LiveTranscript::new(call));
        Self {
            history: LiveHistory::new(transcript.clone()),
            transcript,
            files: LiveFiles::new(store, call),
            store,
            call,
            runs_in_host: call.is_some(),
            known: Known::default(),
            reads: RefCell::default(),
            new_items: NewItems::default(),
        }
    }

    pub fn for_status_line(store: &'a Store) -> Self {
        Self { runs_in_host: true, ..Self::new(store, None) }
    }

    pub fn facts<'b>(&'b self, settings: &'b Settings) -> Facts<'b> {
        let now = sys::now();
        Facts {
            now,
            event_time: self.call.map_or(now, |call| call.at),
            settings,
            new_items: &self.new_items,
            host: self,
            transcript: &*self.transcript,
            files: &self.files,
            store: self,
            switch: self,
            history: &self.history,
        }
    }

    pub fn records(&self) -> Records<'_> {
        Records::new(self)
    }

    /// Starts a decision, whose reads of the store are noted.
    pub fn forget_reads(&self) {
        self.reads.take();
    }

    /// Whether these records, and the session in front in this one's terminal, are still as they were read.
    pub fn are_unchanged(&self, sources: &[Source], session: &Session) -> bool {
        let reads = self.reads.borrow();
        let mut records = reads.records.iter().filter(|(source, _)| sources.contains(source));
        let mut fronts = reads.fronts.iter().filter(|(id, _)| *id == session.id);
        records.all(|(source, read)| self.store.readable(source) == *read)
            && fronts.all(|(_, read)| self.store.foreground(session) == *read)
    }
}

impl HostFacts for LiveFacts<'_> {
    fn search_tool(&self, session: &Session) -> SearchTool {
        host::named(&session.host).map(|host| host.search_tool(session)).unwrap_or_default()
    }

    fn quirks(&self, session: &Session) -> HostQuirks {
        host::named(&session.host).map(|host| host.quirks()).unwrap_or_default()
    }

    fn compaction_point(&self, session: &Session) -> CompactionPoint {
        let guess = CompactionPoint { tokens: HostLimits::GUESSED_WINDOW, basis: Basis::Guess };
        let Some(host) = host::named(&session.host) else { return guess };
        let assumed = host.compaction_point(session.limits);
        let Some(limit) = self.model_limit(session) else { return assumed };
        let tokens = host.compaction_point(HostLimits { window: Some(limit), ..HostLimits::default() }).tokens;
        if tokens < assumed.tokens || assumed.basis == Basis::Guess {
            return CompactionPoint { tokens, basis: Basis::Refusal };
        }
        assumed
    }

    fn mode(&self, session: &Session) -> Mode {
        let Some(call) = self.call else { return Mode::Normal };
        match host_of(session) {
            Some(turn) if call.stated.mode == Mode::Normal => {
                *self.known.mode.get_or_init(|| turn.mode(&session.transcript))
            }
            _ => call.stated.mode,
        }
    }

    fn last_reply(&self, session: &Session) -> Option<String> {
        if let Some(stated) = self.call.and_then(|call| call.stated.last_reply.clone()) {
            return Some(stated);
        }
        let turn = host_of(session)?;
        self.transcript.catch_up_if_due(session);
        self.known.last_reply.get_or_init(|| turn.last_reply(&session.transcript)).clone()
    }

    fn shell_folder(&self, session: &Session) -> Option<PathBuf> {
        Some(self.call.filter(|call| call.session == session.id)?.place.as_ref()?.cwd.clone())
    }

    fn liveness(&self, process: &HostProcess) -> Liveness {
        Process::liveness(process)
    }

    fn fork(&self, session: &Session, id: &SessionId) -> Option<Fork> {
        host::named(&session.host)?.fork(session, id)
    }

    fn kept_prompts(&self, session: &Session) -> Vec<KeptPrompt> {
        host::named(&session.host).map(|host| host.kept_prompts(session)).unwrap_or_default()
    }

    fn shares_hook(&self, session: &Session, hook: PromptHook) -> bool {
        host::named(&session.host).is_some_and(|host| host.shares_hook(session, hook))
    }

    fn time_zone(&self) -> jiff::tz::TimeZone {
        jiff::tz::TimeZone::try_system().unwrap_or(jiff::tz::TimeZone::UTC)
    }
}

impl RecordFacts for LiveFacts<'_> {
    fn search(&self, last: &Record, request: &SearchRequest, facts: Facts) -> String {
        let answer = || search::in_words(request, &search::Asker::Command, last, &self.records(), facts);
        self.known.search.get_or_init(answer).clone()
    }

    fn stored(&self, source: &Source) -> Option<Stored> {
        let stored = self.store.readable(source);
        self.reads.borrow_mut().records.push((source.clone(), stored.clone()));
        stored
    }

    fn handovers(&self, project: &Path) -> Vec<Parcel> {
        self.store.handovers(project)
    }

    fn new_handovers(&self, worktree: &Path) -> Vec<Parcel> {
        self.store.new_handovers(worktree)
    }

    fn handovers_of_newer_version(&self, project: &Path) -> Vec<Source> {
        self.store.of_newer_version(self.store.indexed(&git::worktrees(project)))
    }

    fn recent_sessions(&self, project: &Path) -> Vec<(Record, Millis)> {
        self.known.recent.get(project.to_owned(), || {
            let mut sessions: Vec<_> = self.store.latest_sessions(RECENT_SESSIONS).collect();
            let worktrees = git::worktrees(project);
            sessions.retain(|(record, _)| {
                let session = record.session();
                worktrees.contains(&session.project)
                    || folders::is_same(&session.project, session.project_mark.as_deref(), project)
            });
            for (record, last_active) in &mut sessions {
                *last_active = sys::files::modified(&record.session().transcript).unwrap_or(*last_active);
            }
            sessions.sort_by_key(|(_, last_active)| std::cmp::Reverse(*last_active));
            sessions
        })
    }
}

impl StoreFacts for LiveFacts<'_> {
    fn foreground(&self, session: &Session) -> Option<ForegroundSession> {
        let front = self.store.foreground(session);
        self.reads.borrow_mut().fronts.push((session.id.clone(), front.clone()));
        front
    }

    fn shelved(&self, kind: ShelfKind, key: &str) -> Option<String> {
        self.store.or_noted(self.store.shelved(kind, key))
    }

    fn model_limit(&self, session: &Session) -> Option<u64> {
        self.store.model_limit(|| model_of(session))
    }

    fn why_cannot_save(&self) -> Option<String> {
        if self.runs_in_host { self.store.why_cannot_save() } else { None }
    }

    fn why_calls_fail(&self, session: &Session) -> Option<String> {
        self.store.repeated_failure(FailingCaller::Host(&session.host, session.process.as_ref()))
    }
}

impl SwitchFacts for LiveFacts<'_> {
    fn methods(&self, session: &Session) -> AvailableMethods {
        let Some(clearing) = host_of(session) else { return AvailableMethods::default() };
        let keys = session.process.is_some() && Pane::current().is_some();
        let swap = clearing.can_swap(session);
        AvailableMethods {
            in_place: swap.is_ok(),
            swap_remedy: swap.err().flatten(),
            native: clearing.clears_natively(),
            keys,
            respawn: keys && clearing.can_respawn(),
        }
    }

    fn background_work(&self, session: &Session) -> BackgroundWork {
        self.transcript.catch_up_if_due(session);
        let ask = || Some(host_of(session)?.background_work(self.call?, session));
        self.known.work.get_or_init(|| ask().unwrap_or_default()).clone()
    }

    fn pane_obstacle(&self, session: &Session) -> Option<Obstacle> {
        let look = || match Pane::current()?.look(session.process.as_ref()?) {
            Ok(look) => look.obstacle.or_else(|| host_of(session)?.obstacle(&look.screen, session)),
            Err(error) => Some(Obstacle::Fault(format!("tmux does not show the pane ({})", error.root_cause()))),
        };
        self.known.pane_obstacle.get_or_init(look).clone()
    }

    fn carry_over(&self, session: &Session) -> CarryOverReading {
        let read = || Some(host_of(session)?.carry_over(session));
        self.known.carry_over.get(leg_id(session), || read().unwrap_or_default())
    }

    fn lasting_lines(&self, session: &Session) -> Vec<u64> {
        let read = || Some(host_of(session)?.lasting_lines(session));
        self.known.lasting_lines.get(leg_id(session), || read().unwrap_or_default())
    }
}
