//! The world in memory: transcripts, handover files, and the store as the hook entry keeps it.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::{Move, Terminal};
use crate::handover::{History, Remains};
use crate::rotation::*;

pub struct Stage {
    now: Millis,
    settings: Settings,
    slots: Vec<Slot>,
    seats: Vec<(HostProcess, Seat)>,
}

#[derive(Default)]
struct Slot {
    host: &'static str,
    record: Option<Session>,
    tokens: Option<u64>,
    transcript: Vec<(Millis, Cause)>,
    file: Option<(String, Millis)>,
    means: Means,
    /// The attempt for which a job was last started.
    job: Option<Millis>,
}

pub fn id(session: usize) -> SessionId {
    format!("s{session:04}").try_into().unwrap()
}

fn index(id: &SessionId) -> Option<usize> {
    id.short().strip_prefix('s')?.parse().ok()
}

impl Stage {
    pub fn new() -> Self {
        let settings = Settings { budget_tokens: Some(100_000), max_rotations: 1, ..Settings::default() };
        Self { now: 0, settings, slots: Vec::new(), seats: Vec::new() }
    }

    pub fn open(&mut self, host: &'static str) {
        self.slots.push(Slot { host, ..Slot::default() });
    }

    pub fn has_worked(&self, session: usize, host: &str) -> bool {
        self.slots[session].tokens.is_some() && self.slots[session].host == host
    }

    pub fn job(&self, session: usize) -> Option<Millis> {
        self.slots[session].job.filter(|_| !self.slots[session].means.native)
    }

    pub fn ready_text(&self, session: usize) -> Option<String> {
        let session = reviewed(self.slots[session].record.clone()?, self, &self.settings);
        session.handover.filter(|handover| handover.state() == State::Ready).map(|handover| handover.text)
    }

    /// Does what the host does around a move, and raises its hook if it has one.
    pub fn play(&mut self, session: usize, next: Move, text: &str, call: Option<(Event, usize, &Terminal)>) -> Reply {
        self.now += 10;
        let slot = &mut self.slots[session];
        match next {
            Move::AfterWrite { valid } | Move::Edit { valid } => {
                slot.file = Some((if valid { text.into() } else { text.replace("## Running", "") }, self.now));
            }
            Move::Reformat => slot.file = slot.file.take().map(|(text, _)| (text + "\n", self.now)),
            Move::Grow(tokens) => slot.tokens = Some(tokens),
            Move::AfterShell => slot.transcript.push((self.now, Cause::Tool("tool".into()))),
            Move::Unhooked => slot.transcript.push((self.now, Cause::UserShell)),
            _ => {}
        }
        let reply = call.map(|(event, part, terminal)| self.hook(session, &event, part, terminal)).unwrap_or_default();
        if matches!(next, Move::Prompt | Move::Kickoff | Move::AskForHandover | Move::Resume(_))
            && reply.verdict.is_none()
        {
            self.slots[session].transcript.push((self.now, Cause::Prompt));
            self.slots[session].tokens.get_or_insert(20_000);
        }
        reply
    }

    fn hook(&mut self, slot: usize, event: &Event, part: usize, terminal: &Terminal) -> Reply {
        let fresh = || Session::new(id(slot), terminal.host, "/p".into(), PathBuf::new());
        let stored = self.slots[slot].record.clone();
        let never_used = stored.is_none() && matches!(event, Event::End { .. });
        let mut session = stored.unwrap_or_else(fresh);
        (session.process, session.attended) = (Some(terminal.process.clone()), terminal.attended);
        self.slots[slot].means = terminal.means;
        let Outcome { reply, effects } = decide(&mut session, event, part, self, &self.settings);
        self.slots[slot].record = (!never_used).then_some(session);
        for effect in effects {
            match effect {
                Effect::Save(other) => self.slots[index(&other.id).unwrap()].record = Some(*other.clone()),
                Effect::TakeSeat(seat) => self.seats.push((terminal.process.clone(), seat)),
                Effect::StartJob(attempt) => self.slots[slot].job = Some(attempt),
                _ => {}
            }
        }
        reply
    }

    fn slot(&self, session: &Session) -> &Slot {
        &self.slots[index(&session.id).unwrap()]
    }
}

/// Answers that no move changes.
macro_rules! always {
    ($($name:ident($($argument:ty),*) -> $kind:ty = $answer:expr;)*) => {
        $(fn $name(&self, $(_: $argument),*) -> $kind { $answer })*
    };
}

impl Facts for Stage {
    always! {
        mode(&Session) -> Mode = Mode::Normal;
        last_reply(&Session) -> Option<String> = None;
        work(&Session) -> Work = Work::default();
        belongings(&Session) -> Belongings = Belongings::default();
        tool_names(&Session) -> ToolNames = ToolNames::default();
        pane_obstacle(&Session) -> Option<Obstacle> = None;
        liveness(&HostProcess) -> Liveness = Liveness::Running;
        first_usage(&Session) -> Option<Usage> = Some(Usage { tokens: 20_000, window: None, at: None });
        compaction_point(&Session) -> CompactionPoint = CompactionPoint { tokens: 200_000, basis: Basis::Window };
        transcript_bytes(&Session) -> u64 = 0;
        slow_transcript_bytes(&Session) -> Option<u64> = None;
        target(&Session, &Path) -> Target = Target::OwnHandover;
        may_write_handover(&Session) -> bool = true;
        history(&Session, &[String]) -> History = History::default();
        first_prompt(&Session) -> Option<String> = None;
        remains(&Session) -> Remains = Remains::default();
        head(&Path) -> Option<Head> = None;
        uncommitted(&Path) -> Option<Vec<String>> = None;
        file_digest(&Path) -> Option<String> = None;
        recent_sessions(&Path) -> Vec<(Session, Millis)> = Vec::new();
        handovers_of_newer_version(&Path) -> Vec<SessionId> = Vec::new();
        agent_received(&Session, u64, &str) -> Option<bool> = None;
        adds_context_later(&Session) -> bool = false;
        why_no_size(&Session) -> Option<String> = None;
        why_calls_fail(&Session) -> Option<String> = None;
        own_command() -> String = String::new();
    }

    fn now(&self) -> Millis {
        self.now
    }

    fn event_time(&self) -> Millis {
        self.now
    }

    fn means(&self, session: &Session) -> Means {
        self.slot(session).means
    }

    fn usage(&self, session: &Session) -> Option<Usage> {
        self.slot(session).tokens.map(|tokens| Usage { tokens, window: None, at: None })
    }

    fn activity_since(&self, session: &Session, mark: Mark) -> Vec<Activity> {
        let later = self.slot(session).transcript.iter().filter(|(at, _)| *at > mark.at);
        later.map(|(_, cause)| Activity { cause: cause.clone(), excerpt: String::new() }).collect()
    }

    /// So small that most deliveries come in parts.
    fn context_limit(&self, session: &Session) -> Option<usize> {
        (session.host == "claude").then_some(1300)
    }

    fn handover_file(&self, session: &Session) -> Option<Sighting> {
        let (text, modified) = self.slot(session).file.clone()?;
        Some(Sighting { digest: modified.to_string(), modified, text: Ok(text) })
    }

    fn seat(&self, session: &Session) -> Option<Seat> {
        let taken = self.seats.iter().rfind(|(process, _)| Some(process) == session.process.as_ref());
        taken.map(|(_, seat)| seat.clone())
    }

    fn session(&self, id: &SessionId) -> Option<Session> {
        self.slots.get(index(id)?)?.record.clone()
    }

    fn handovers(&self, _project: &Path) -> Vec<Session> {
        let records = self.slots.iter().filter_map(|slot| slot.record.as_ref());
        let mut sessions: Vec<_> = records.filter(|session| session.handover.is_some()).cloned().collect();
        sessions.sort_by_key(|session| Reverse(session.handover.as_ref().map(|handover| handover.written.at)));
        sessions
    }
}
