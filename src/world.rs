//! Answers the rules' questions from the hosts, the store and the file system.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use once_cell::unsync::OnceCell;

use crate::handover::{History, MAX_FILE_BYTES, Remains};
use crate::host::saved::Saved;
use crate::host::{self, Call, Console, Host, history, transcript};
use crate::repair::progress;
use crate::rotation::{
    Activity, Basis, Belongings, CompactionPoint, Event, Facts, Gauge, Head, HostProcess, Liveness, Mark, Means,
    Millis, Mode, Obstacle, Seat, Session, SessionId, Sighting, Target, ToolNames, Usage, Work,
};
use crate::store::{Store, workspace};
use crate::sys::process::Process;
use crate::sys::{self, files, folders, git};
use crate::terminal::Pane;
use crate::text::digest;
use crate::{remains, settings};

/// How many of the latest records, of all projects, are searched for sessions that died.
const RECENT_SESSIONS: usize = 500;
/// How long a log is searched for its first prompt.
const GLANCE: Duration = Duration::from_millis(200);
/// Hosts write a model call to the transcript up to 0.3 s late.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(400);

/// Slow answers are kept, so that asking again under the lock costs nothing.
pub struct World<'a> {
    store: &'a Store,
    /// `None` on the command line.
    call: Option<&'a Call>,
    known: Known,
}

#[derive(Default)]
struct Known {
    mode: OnceCell<Mode>,
    last_reply: OnceCell<Option<String>>,
    caught_up: OnceCell<()>,
    work: OnceCell<Work>,
    belongings: OnceCell<Belongings>,
    pane_obstacle: OnceCell<Option<Obstacle>>,
    why_no_size: OnceCell<Option<String>>,
    may_write: OnceCell<bool>,
    heads: Memo<PathBuf, Option<Head>>,
    uncommitted: Memo<PathBuf, Option<Vec<String>>>,
    histories: Memo<(SessionId, Vec<String>), History>,
    first_prompts: Memo<SessionId, Option<String>>,
    remains: Memo<SessionId, Remains>,
    recent: Memo<PathBuf, Vec<(Session, Millis)>>,
    digests: Memo<PathBuf, Option<String>>,
    activity: Memo<(SessionId, Mark), Vec<Activity>>,
}

impl<'a> World<'a> {
    pub fn new(store: &'a Store, call: Option<&'a Call>) -> Self {
        Self { store, call, known: Known::default() }
    }

    /// What is decided at the end of a turn has to rest on the whole turn.
    fn catch_up(&self, session: &Session) {
        if self.call.is_some_and(|call| call.session == session.id && matches!(call.event, Event::Stop { .. })) {
            self.known.caught_up.get_or_init(|| {
                self.ask(session, |host, call| host.await_transcript(call, &session.transcript)).unwrap_or(())
            });
        }
    }

    /// Asks the host about the call at hand.
    fn ask<T>(&self, session: &Session, question: impl FnOnce(&dyn Host, &Call) -> T) -> Option<T> {
        Some(question(host_of(session)?, self.call?))
    }
}

/// `None` for a record from a version that knows more hosts.
fn host_of(session: &Session) -> Option<&'static dyn Host> {
    host::named(&session.host)
}

impl Facts for World<'_> {
    fn now(&self) -> Millis {
        sys::now()
    }

    fn event_time(&self) -> Millis {
        self.call.map_or_else(sys::now, |call| call.at)
    }

    fn mode(&self, session: &Session) -> Mode {
        let ask = || self.ask(session, |host, call| host.mode(call, &session.transcript));
        *self.known.mode.get_or_init(|| ask().unwrap_or(Mode::Normal))
    }

    fn last_reply(&self, session: &Session) -> Option<String> {
        self.catch_up(session);
        self.known
            .last_reply
            .get_or_init(|| self.ask(session, |host, call| host.last_reply(call, &session.transcript))?)
            .clone()
    }

    fn work(&self, session: &Session) -> Work {
        self.catch_up(session);
        let ask = || self.ask(session, |host, call| host.console().work(call, &session.transcript));
        self.known.work.get_or_init(|| ask().unwrap_or_default()).clone()
    }

    fn means(&self, session: &Session) -> Means {
        let keys = session.process.is_some() && Pane::current().is_some();
        let offer = |console: &dyn Console| Means {
            native: console.clears_natively(),
            keys,
            respawn: keys && console.can_respawn(),
        };
        host_of(session).map(|host| offer(host.console())).unwrap_or_default()
    }

    fn belongings(&self, session: &Session) -> Belongings {
        let read = || host_of(session).map(|host| host.console().belongings(&session.transcript));
        self.known.belongings.get_or_init(|| read().unwrap_or_default()).clone()
    }

    fn tool_names(&self, session: &Session) -> ToolNames {
        host_of(session).map(|host| host.console().tool_names()).unwrap_or_default()
    }

    fn pane_obstacle(&self, session: &Session) -> Option<Obstacle> {
        let look = || match Pane::current()?.look(session.process.as_ref()?) {
            Ok(look) => look.obstacle.or_else(|| host_of(session)?.console().obstacle(&look.screen, session)),
            Err(error) => Some(Obstacle::Fault(format!("tmux does not show the pane ({})", error.root_cause()))),
        };
        self.known.pane_obstacle.get_or_init(look).clone()
    }

    fn liveness(&self, process: &HostProcess) -> Liveness {
        Process::liveness(process)
    }

    fn usage(&self, session: &Session) -> Option<Usage> {
        transcript::newest_usage(host_of(session)?.transcript_format(), &session.transcript)
    }

    fn first_usage(&self, session: &Session) -> Option<Usage> {
        transcript::first_usage(host_of(session)?.transcript_format(), &session.transcript)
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
                     and a new version of the host may write it differently"
                )),
            }
        };
        self.known.why_no_size.get_or_init(find_cause).clone()
    }

    fn why_calls_fail(&self, session: &Session) -> Option<String> {
        self.store.repeated_failure(&session.host, session.process.as_ref())
    }

    fn compaction_point(&self, session: &Session) -> CompactionPoint {
        let guess = CompactionPoint { tokens: Gauge::GUESSED_WINDOW, basis: Basis::Guess };
        host_of(session).map_or(guess, |host| host.compaction_point(session.gauge))
    }

    fn transcript_bytes(&self, session: &Session) -> u64 {
        session.transcript.metadata().map_or(0, |metadata| metadata.len())
    }

    fn slow_transcript_bytes(&self, session: &Session) -> Option<u64> {
        host_of(session)?.slow_transcript_bytes()
    }

    fn activity_since(&self, session: &Session, mark: Mark) -> Vec<Activity> {
        self.catch_up(session);
        let read = |host: &dyn Host| transcript::activity_since(host.transcript_format(), &session.transcript, mark);
        self.known.activity.get((session.id.clone(), mark), || host_of(session).map(read).unwrap_or_default())
    }

    fn context_limit(&self, session: &Session) -> Option<usize> {
        host_of(session)?.context_limit()
    }

    fn adds_context_later(&self, session: &Session) -> bool {
        host_of(session).is_some_and(Host::adds_context_later)
    }

    fn agent_received(&self, session: &Session, offset: u64, text: &str) -> Option<bool> {
        self.catch_up(session);
        host_of(session)?.agent_received(&session.transcript, offset, text)
    }

    fn handover_file(&self, session: &Session) -> Option<Sighting> {
        workspace::look(&session.handover_path())
    }

    fn target(&self, session: &Session, path: &Path) -> Target {
        let (real, own) = (files::resolve(path), session.handover_path());
        let settings_files = folders::user_settings().into_iter().chain([settings::project_file(&session.project)]);
        let mut protected = settings_files.chain([self.store.root().to_owned()]);
        if real == files::resolve(&own) {
            if workspace::has_symlink(&own) || path.is_symlink() { Target::Elsewhere } else { Target::OwnHandover }
        } else if workspace::is_handover(&real) {
            Target::OthersHandover
        } else if protected.any(|place| real.starts_with(files::resolve(&place))) {
            Target::Protected
        } else {
            Target::Elsewhere
        }
    }

    fn may_write_handover(&self, session: &Session) -> bool {
        *self.known.may_write.get_or_init(|| {
            let path = session.handover_path();
            let permitted = self.ask(session, |host, call| host.permits_write(call, &path)) == Some(true);
            permitted && !workspace::has_symlink(&path) && files::can_create(&path)
        })
    }

    fn history(&self, session: &Session, sought: &[String]) -> History {
        self.catch_up(session);
        let read = |host: &dyn Host| {
            history::read(host.transcript_format(), &session.transcript, sought, settings::history_patience())
        };
        self.known
            .histories
            .get((session.id.clone(), sought.to_vec()), || host_of(session).map(read).unwrap_or_default())
    }

    fn first_prompt(&self, session: &Session) -> Option<String> {
        self.known.first_prompts.get(session.id.clone(), || match session.transcript.metadata() {
            Ok(log) if log.len() > 0 => remains::first_prompt(host_of(session)?, &session.transcript, GLANCE),
            _ => self.remains(session).history.first_prompt,
        })
    }

    fn remains(&self, session: &Session) -> Remains {
        let gather = |host| {
            let saved = Saved { host, id: session.id.clone(), transcript: session.transcript.clone() };
            remains::gather(&saved, Some(Instant::now() + 2 * settings::history_patience()), &progress::none)
        };
        self.known.remains.get(session.id.clone(), || host_of(session).map(gather).unwrap_or_default())
    }

    fn head(&self, project: &Path) -> Option<Head> {
        self.known.heads.get(project.to_owned(), || git::head(project))
    }

    fn uncommitted(&self, project: &Path) -> Option<Vec<String>> {
        self.head(project)?;
        self.known.uncommitted.get(project.to_owned(), || git::uncommitted(project))
    }

    fn file_digest(&self, path: &Path) -> Option<String> {
        self.known.digests.get(path.to_owned(), || match files::read(path, MAX_FILE_BYTES) {
            Ok(bytes) => Some(digest(&bytes)),
            Err(_) if path.is_dir() => Some("folder".into()),
            // A large file is known by its size and time.
            Err(_) => Some(format!("{}@{}", path.metadata().ok()?.len(), files::modified(path)?)),
        })
    }

    fn seat(&self, session: &Session) -> Option<Seat> {
        self.store.seat(session)
    }

    fn session(&self, id: &SessionId) -> Option<Session> {
        self.store.readable_session(id)
    }

    fn handovers(&self, project: &Path) -> Vec<Session> {
        self.store.handovers(project)
    }

    fn handovers_of_newer_version(&self, project: &Path) -> Vec<SessionId> {
        self.store.of_newer_version(self.store.ids_with_handover(project))
    }

    fn recent_sessions(&self, project: &Path) -> Vec<(Session, Millis)> {
        self.known.recent.get(project.to_owned(), || {
            let is_here =
                |session: &Session| folders::is_same(&session.project, session.project_mark.as_deref(), project);
            let sessions = self.store.latest_sessions(RECENT_SESSIONS).filter(|(session, _)| is_here(session));
            let last_active = |(session, changed): (Session, Millis)| {
                let at = files::modified(&session.transcript).unwrap_or(changed);
                (session, at)
            };
            let mut sessions: Vec<_> = sessions.map(last_active).collect();
            sessions.sort_by_key(|(_, at)| std::cmp::Reverse(*at));
            sessions
        })
    }

    fn own_command(&self) -> String {
        sys::child::own_command()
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
