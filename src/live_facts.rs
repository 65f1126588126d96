//! Answers the rules' questions from the hosts, the store and the file system.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use once_cell::unsync::OnceCell;

use crate::handover::{History, MAX_FILE_BYTES, RecoveredSession};
use crate::host::{self, Call, Host, TranscriptFormat, history, spending, transcript};
use crate::rescue::{self, Saved, progress, recovery};
use crate::rotation::*;
use crate::store::{FailingCaller, Store, handover_file};
use crate::sys::process::Process;
use crate::sys::{self, files, folders, git, lines};
use crate::terminal::Pane;
use crate::text::digest;
use crate::working_set::WorkingSet;
use crate::{paths, savings, search, settings};

/// How many of the latest records, of all projects, are searched for sessions that died.
const RECENT_SESSIONS: usize = 500;
/// How long a log is searched for its first prompt.
const FIRST_PROMPT_PATIENCE: Duration = Duration::from_millis(200);
/// Hosts write a model call to the transcript up to 0.3 s late.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(400);

pub struct LiveFacts<'a> {
    pub store: &'a Store,
    /// `None` on the command line.
    call: Option<&'a Call>,
    runs_in_host: bool,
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
    caught_up: OnceCell<()>,
    work: OnceCell<BackgroundWork>,
    carry_over: Memo<LegId, CarryOverReading>,
    lasting_lines: Memo<LegId, Vec<u64>>,
    pane_obstacle: OnceCell<Option<Obstacle>>,
    why_no_size: OnceCell<Option<String>>,
    may_write: OnceCell<bool>,
    search: OnceCell<String>,
    has_scheduled_command: OnceCell<bool>,
    heads: Memo<PathBuf, Option<GitHead>>,
    uncommitted: Memo<PathBuf, Result<Vec<String>, String>>,
    committed: Memo<Vec<String>, Option<Vec<String>>>,
    bytes: Memo<SessionId, u64>,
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
    at_limit: Memo<SessionId, bool>,
    recovered: Memo<SessionId, RecoveredSession>,
    recent: Memo<PathBuf, Vec<(Record, Millis)>>,
    digests: Memo<PathBuf, Option<String>>,
    activity: Memo<(SessionId, TranscriptMark), Vec<Activity>>,
}

impl<'a> LiveFacts<'a> {
    pub fn new(store: &'a Store, call: Option<&'a Call>) -> Self {
        Self {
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
            transcript: self,
            files: self,
            store: self,
            switch: self,
            history: self,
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

    /// What is decided at the end of a turn or at a swap has to rest on all that came before.
    fn catch_up_if_due(&self, session: &Session) {
        if self
            .call
            .is_some_and(|call| matches!(call.event, Event::Stop { .. }) || call.stated.last_message_at.is_some())
        {
            self.catch_up(session);
        }
    }

    /// A fork that compacts at once gets its copy of the parent's rows only while the hooks of that compaction run.
    fn await_copy(&self, session: &Session) {
        let has_compacted = |call: &&Call| call.session == session.id && call.event == Event::Start(Opening::Compacted);
        if let Some(call) = self.call.filter(|_| session.lineage.awaits_copy()).filter(has_compacted) {
            let waited = Duration::from_millis((sys::now() - call.at).try_into().unwrap_or(0));
            std::thread::sleep(TRANSCRIPT_LAG.saturating_sub(waited));
        }
    }
}

/// One event can end a leg and go on in the next.
type LegId = (SessionId, u32);

fn leg_id(session: &Session) -> LegId {
    (session.id.clone(), session.origin.number())
}

fn host_of(session: &Session) -> Option<&'static dyn Host> {
    host::named(&session.host)
}

fn format(session: &Session) -> &'static TranscriptFormat {
    host::named(&session.host).map_or(&TranscriptFormat::UNKNOWN, |host| host.transcript_format())
}

/// Names the model that last answered in a session. One name can stand for models with different windows.
pub fn model_of(session: &Session) -> Option<String> {
    let format = format(session);
    let name = lines::find_last(&session.transcript, format.usage_needles, format.model)?;
    Some(format!("{} {name} {}", session.host, session.limits.window.unwrap_or(0)))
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
        self.catch_up_if_due(session);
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

impl TranscriptFacts for LiveFacts<'_> {
    fn usage(&self, session: &Session) -> Option<Usage> {
        self.await_copy(session);
        transcript::newest_usage(format(session), &session.transcript)
    }

    fn first_usage(&self, session: &Session) -> Option<Usage> {
        transcript::first_usage(format(session), &session.transcript, session.origin.began())
    }

    fn why_no_size(&self, session: &Session) -> Option<String> {
        let find_cause = || {
            std::thread::sleep(TRANSCRIPT_LAG);
            let path = session.transcript.display();
            match files::open(&session.transcript) {
                Err(error) => Some(format!("the transcript {path} cannot be read ({error})")),
                Ok(_) if self.usage(session).is_some() => None,
                Ok(_) => Some(format!(
                    "the transcript {path} gives no token count for the latest model calls. Some gateways report zero, \
                     and another version of the host may write it differently"
                )),
            }
        };
        self.known.why_no_size.get_or_init(find_cause).clone()
    }

    fn bytes(&self, session: &Session) -> u64 {
        // The transcript's content is read only once too. Rows between that and a later size would be in neither leg.
        self.known.bytes.get(session.id.clone(), || session.transcript.metadata().map_or(0, |metadata| metadata.len()))
    }

    fn first_time(&self, session: &Session) -> Option<Millis> {
        transcript::first_time(&session.transcript)
    }

    fn catch_up(&self, session: &Session) {
        let Some(call) = self.call.filter(|call| call.session == session.id) else { return };
        // The host notes only these hooks in its transcript, so another would wait in vain.
        let is_noted = matches!(call.event, Event::Stop { .. } | Event::Prompt(_) | Event::BeforeTool(_));
        if let Some((at, host)) = call.stated.last_message_at.or(is_noted.then_some(call.at)).zip(host_of(session)) {
            self.known.caught_up.get_or_init(|| host.await_transcript(&session.transcript, at));
        }
    }

    fn activity_since(&self, session: &Session, mark: TranscriptMark) -> Vec<Activity> {
        self.catch_up_if_due(session);
        let read = || transcript::activity_since(format(session), &session.transcript, mark);
        self.known.activity.get((session.id.clone(), mark), read)
    }

    fn is_at_usage_limit(&self, session: &Session) -> bool {
        let read = || lines::find_last(&session.transcript, format(session).limit_needles, format(session).hit_limit);
        self.known.at_limit.get(session.id.clone(), || read().unwrap_or(false))
    }

    fn is_stop_hooks_prompt(&self, session: &Session) -> bool {
        let Some((turn, call)) = host_of(session).zip(self.call) else { return false };
        self.known.caught_up.get_or_init(|| turn.await_transcript(&session.transcript, call.at));
        turn.is_stop_hooks_prompt(&session.transcript)
    }

    fn has_scheduled_command(&self, session: &Session) -> bool {
        let ask = || host::named(&session.host).is_some_and(|host| host.has_scheduled_command(session));
        *self.known.has_scheduled_command.get_or_init(ask)
    }

    fn agent_received(&self, session: &Session, offset: u64, text: &str) -> Option<bool> {
        self.catch_up_if_due(session);
        host_of(session)?.agent_received(&session.transcript, offset, text)
    }
}

impl FileFacts for LiveFacts<'_> {
    fn handover_file(&self, path: &Path) -> Option<FileSnapshot> {
        handover_file::look(path)
    }

    fn target(&self, session: &Session, path: &Path) -> Target {
        let real_form = |path: &Path| paths::folded(&files::resolve(path)).into_owned();
        let (real, own) = (real_form(path), session.handover_path());
        let settings_files = settings::files_of(session);
        let mut protected = settings_files.iter().filter_map(SettingSource::file).chain([self.store.root()]);
        if real == real_form(&own) {
            if handover_file::has_symlink(&own) || path.is_symlink() { Target::Elsewhere } else { Target::OwnHandover }
        } else if handover_file::is_handover(&real) {
            Target::OthersHandover
        } else if protected.any(|place| real.starts_with(real_form(place))) {
            Target::Protected
        } else {
            Target::Elsewhere
        }
    }

    fn may_write_handover(&self, session: &Session) -> bool {
        *self.known.may_write.get_or_init(|| {
            let path = session.handover_path();
            let permitted =
                host::named(&session.host).zip(self.call).is_some_and(|(host, call)| host.permits_write(call, &path));
            permitted && !handover_file::has_symlink(&path) && files::can_create(&path)
        })
    }

    fn digest(&self, path: &Path) -> Option<String> {
        self.known.digests.get(path.to_owned(), || match files::read(path, MAX_FILE_BYTES) {
            Ok(bytes) => Some(digest(&bytes)),
            Err(_) if path.is_dir() => Some("folder".into()),
            // A large file is known by its size and time.
            Err(_) => Some(format!("{}@{}", path.metadata().ok()?.len(), files::modified(path)?)),
        })
    }

    fn locate(&self, folder: &Path, name: &str) -> Result<PathBuf, PathBuf> {
        let path = match (Path::new(name).strip_prefix("~"), folders::home()) {
            (Ok(within), Ok(home)) => home.join(within),
            _ => folder.join(name),
        };
        if path.exists() { Ok(path) } else { Err(path) }
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        files::read(path, MAX_FILE_BYTES).map_err(|error| error.to_string())
    }

    fn worktrees(&self, project: &Path) -> Vec<PathBuf> {
        Vec::from_iter(git::worktrees(project))
    }

    fn own_command(&self) -> String {
        sys::shell::own_command()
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
                *last_active = files::modified(&record.session().transcript).unwrap_or(*last_active);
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
        self.catch_up_if_due(session);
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

impl HistoryFacts for LiveFacts<'_> {
    fn summary(&self, session: &Session) -> History {
        let Some(reader) = host_of(session) else { return History::default() };
        self.catch_up_if_due(session);
        let read = || {
            history::read(format(session), reader, &session.transcript, &session.origin, settings::history_patience())
        };
        self.known.histories.get(leg_id(session), read)
    }

    fn working_set(&self, session: &Session, ended: Option<TranscriptMark>) -> WorkingSet {
        self.catch_up_if_due(session);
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
        self.known.first_prompts.get(session.id.clone(), || match self.bytes(session) {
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

/// A cache for the handful of keys that one event meets.
struct Memo<K, V>(RefCell<Vec<(K, V)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: PartialEq, V: Clone> Memo<K, V> {
    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let mut known = self.0.borrow_mut();
        let index = known.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            known.push((key, compute()));
            known.len() - 1
        });
        known[index].1.clone()
    }
}
