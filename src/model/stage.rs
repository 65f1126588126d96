//! The world in memory: transcripts, handover files, and the store as the hook entry keeps it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Terminal;
use super::moves::{Move, id, name_of_skill};
use crate::handover::{Chronicle, Guidance, History, MessageKind, RecoveredSession};
use crate::rotation::*;
use crate::working_set::WorkingSet;

pub const OBJECTIVE: &str = "Make the tests pass.";

pub struct Stage {
    now: Millis,
    settings: Settings,
    slots: Vec<Slot>,
    /// The handovers of ended legs, and the rebuilt ones.
    parcels: BTreeMap<Source, Parcel>,
    shelf: BTreeMap<(ShelfKind, String), String>,
    new_items: NewItems,
    foregrounds: Vec<(HostProcess, ForegroundSession)>,
}

#[derive(Default)]
struct Slot {
    host: &'static str,
    record: Option<Record>,
    first_tokens: Option<u64>,
    tokens: Option<u64>,
    transcript: Vec<(Millis, Activity)>,
    skills: Vec<(Millis, String)>,
    /// When the context was last compacted or replaced.
    context_began: Millis,
    /// The session that it is a fork of, and since when.
    parent: Option<(usize, Millis)>,
    last_reply: Option<String>,
    /// What the shim was last given to replace the context with.
    delivery: String,
    has_got_delivery: bool,
    mode: Mode,
    is_planning: bool,
    has_died: bool,
    has_draft: bool,
    file: Option<(String, Millis)>,
    methods: AvailableMethods,
    /// The attempt for which a job was last started.
    job: Option<Millis>,
}

fn index(id: &SessionId) -> Option<usize> {
    id.short().strip_prefix('s')?.parse().ok()
}

/// The record after a trip through the stored format, which has to lose nothing.
fn as_stored(stored: Stored) -> Stored {
    let loaded: Stored = serde_json::from_str(&serde_json::to_string(&stored).unwrap()).unwrap();
    assert_eq!(loaded, stored);
    loaded
}

impl Stage {
    pub fn new(max_rotations: u64, leg_tokens: Option<u64>) -> Self {
        let settings = Settings {
            budget_tokens: Some(100_000),
            max_rotations: Some(max_rotations),
            leg_tokens,
            ..Settings::default()
        };
        Self {
            now: 0,
            settings,
            slots: Vec::new(),
            parcels: BTreeMap::new(),
            shelf: BTreeMap::new(),
            new_items: NewItems::default(),
            foregrounds: Vec::new(),
        }
    }

    pub fn open(&mut self, host: &'static str) {
        self.slots.push(Slot { host, ..Slot::default() });
    }

    /// Copilot copies the whole transcript, and Claude Code only the present context's part.
    pub fn fork(&mut self, parent: usize) {
        let from = &self.slots[parent];
        let since = if from.host == "claude" { from.context_began } else { 0 };
        self.slots.push(Slot {
            host: from.host,
            first_tokens: from.first_tokens,
            tokens: from.tokens,
            transcript: from.transcript.iter().filter(|(at, _)| *at >= since).cloned().collect(),
            skills: from.skills.iter().filter(|(at, _)| *at >= since).cloned().collect(),
            context_began: from.context_began,
            parent: Some((parent, self.now)),
            ..Slot::default()
        });
    }

    pub fn has_worked(&self, session: usize, host: &str) -> bool {
        self.slots[session].tokens.is_some() && self.slots[session].host == host
    }

    pub fn job(&self, session: usize) -> Option<Millis> {
        if self.slots[session].methods.native { None } else { self.slots[session].job }
    }

    pub fn ready_text(&self, session: usize) -> Option<String> {
        let session = self.slots[session].record.clone()?.reviewed(self.facts());
        session.handover().filter(|handover| handover.is_ready()).map(|handover| handover.content().text.clone())
    }

    /// The handovers of the session's ended legs, oldest first.
    pub fn ended_legs(&self, session: usize) -> Vec<&str> {
        let legs = (1..).map_while(|leg| self.parcels.get(&Source::Leg(id(session), leg)));
        legs.map(|handover| handover.content().text.as_str()).collect()
    }

    /// Does what the host does around a move, and raises its hook if it has one.
    pub fn play(&mut self, session: usize, next: Move, text: &str, call: Option<(Event, usize, &Terminal)>) -> Reply {
        self.now += 10;
        let slot = &mut self.slots[session];
        let activity = |cause| (self.now, Activity { cause, excerpt: String::new() });
        slot.has_died = next == Move::Die;
        slot.last_reply = (next == Move::StopWithHandover).then(|| text.into());
        match next {
            Move::AfterWrite { .. } | Move::Edit { .. } | Move::SwapTool { valid: Some(_), .. } => {
                slot.file = Some((text.into(), self.now));
            }
            Move::Reformat => slot.file = slot.file.take().map(|(text, _)| (text + "Tidied.\n", self.now)),
            Move::Grow(tokens) => slot.tokens = Some(tokens),
            Move::AfterShell => slot.transcript.push(activity(Cause::Tool("tool".into()))),
            Move::Unhooked => slot.transcript.push(activity(Cause::UserShell)),
            Move::Overtaken { typed: true } => slot.transcript.push(activity(Cause::MidTurnMessage)),
            Move::Draft(is_there) => slot.has_draft = is_there,
            Move::Replace => {
                let excerpt = std::mem::take(&mut slot.delivery);
                slot.transcript.push((self.now, Activity { cause: Cause::Prompt, excerpt }));
                slot.tokens = Some(20_000);
                slot.first_tokens = slot.tokens;
                slot.has_got_delivery = true;
                slot.context_began = self.now;
            }
            Move::Start(Opening::Compacted, 1) => slot.context_began = self.now,
            Move::LoadSkill => slot.skills.push((self.now, text.into())),
            Move::PlanMode(is_on) => slot.is_planning = is_on,
            Move::AcceptPlan => slot.is_planning = false,
            Move::DropDelivery => slot.has_got_delivery = false,
            _ => {}
        }
        let words = if next == Move::Prompt { text } else { "" };
        let prompt = (self.now, Activity { cause: Cause::Prompt, excerpt: words.into() });
        let reply = call.map(|(event, part, terminal)| self.hook(session, &event, part, terminal)).unwrap_or_default();
        let slot = &mut self.slots[session];
        match (&reply.verdict, next) {
            (Some(Verdict::Swap(delivery, _)), _) => slot.delivery = delivery.clone(),
            (None, Move::Prompt | Move::Kickoff | Move::AskForHandover | Move::Resume { .. }) => {
                slot.transcript.push(prompt);
                let tokens = *slot.tokens.get_or_insert(20_000);
                slot.first_tokens.get_or_insert(tokens);
            }
            _ => {}
        }
        reply
    }

    fn hook(&mut self, slot: usize, event: &Event, part: usize, terminal: &Terminal) -> Reply {
        let fresh = || Record::new(Session::new(id(slot), terminal.host, "/p".into(), PathBuf::new()));
        let stored = self.slots[slot].record.clone();
        let never_used = stored.is_none() && matches!(event, Event::End { .. });
        let mut record = stored.unwrap_or_else(fresh);
        let session = &mut record.work.session;
        session.process = Some(terminal.process.clone());
        session.attendance = if terminal.attended { Attendance::Interactive } else { Attendance::Unattended };
        self.slots[slot].methods = terminal.methods;
        self.slots[slot].mode = if terminal.autopilot { Mode::Autopilot } else { Mode::Normal };
        let Outcome { reply, records, new_items, saves, effects } =
            decide(&mut record, event, part, self, self.facts());
        for stored in (!never_used).then(|| record.into()).into_iter().chain(records) {
            match as_stored(stored) {
                Stored::Parcel(leg) => drop(self.parcels.insert(leg.source.clone(), *leg)),
                Stored::Session(record) => {
                    let slot = index(&record.session().id).unwrap();
                    self.slots[slot].record = Some(*record);
                }
            }
        }
        self.shelf.extend(new_items.into_iter().map(|item| ((item.kind, item.key), item.json)));
        for save in saves {
            if let Save::Foreground(front) = save {
                self.foregrounds.push((terminal.process.clone(), front));
            }
        }
        for effect in effects {
            match effect {
                Effect::KeepFileAs(_) => self.slots[slot].file = None,
                Effect::StartJob(attempt) => self.slots[slot].job = Some(attempt),
                _ => {}
            }
        }
        reply
    }

    /// Reads the transcript from a mark on. Only the user's own prompts have words.
    fn chronicle(&self, session: &Session, since: TranscriptMark, mut chronicle: Chronicle) -> Chronicle {
        let slot = self.slot(session);
        for (at, activity) in slot.transcript.iter().skip(since.offset as usize) {
            if !activity.excerpt.is_empty() && !tags::is_swap_delivery(&activity.excerpt) {
                chronicle.typed(MessageKind::Prompt, &activity.excerpt, Some(*at));
            }
        }
        for (at, text) in slot.skills.iter().filter(|(at, _)| *at >= since.at) {
            chronicle.guided(Guidance::skill(&name_of_skill(text), None, Some(text)), Some(*at));
        }
        chronicle
    }

    fn facts(&self) -> Facts<'_> {
        let now = self.now;
        Facts {
            now,
            event_time: now,
            host: self,
            transcript: self,
            files: self,
            store: self,
            switch: self,
            settings: &self.settings,
            new_items: &self.new_items,
            history: self,
        }
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.slots.iter().filter_map(|slot| slot.record.as_ref())
    }

    fn of_dead(&self) -> impl Iterator<Item = &Record> {
        self.slots.iter().filter(|slot| slot.has_died).filter_map(|slot| slot.record.as_ref())
    }

    fn slot(&self, session: &Session) -> &Slot {
        &self.slots[index(&session.id).unwrap()]
    }
}

/// Declares the facts that no move changes.
macro_rules! always {
    ($($name:ident($($argument:ty),*) -> $kind:ty = $answer:expr;)*) => {
        $(fn $name(&self, $(_: $argument),*) -> $kind { $answer })*
    };
}

impl HostFacts for Stage {
    always! {
        kept_prompts(&Session) -> Vec<KeptPrompt> = Vec::new();
        search_tool(&Session) -> SearchTool = SearchTool::Missing;
        time_zone() -> jiff::tz::TimeZone = jiff::tz::TimeZone::UTC;
    }

    always! {
        compaction_point(&Session) -> CompactionPoint = CompactionPoint { tokens: 200_000, basis: Basis::Window };
        shell_folder(&Session) -> Option<std::path::PathBuf> = None;
    }

    fn mode(&self, session: &Session) -> Mode {
        let slot = self.slot(session);
        if slot.is_planning { Mode::Plan } else { slot.mode }
    }

    fn fork(&self, _session: &Session, fork: &SessionId) -> Option<Fork> {
        self.slots[index(fork)?].parent.map(|(parent, at)| Fork { parent: id(parent), at })
    }

    fn last_reply(&self, session: &Session) -> Option<String> {
        self.slot(session).last_reply.clone()
    }

    fn liveness(&self, process: &HostProcess) -> Liveness {
        let has_died = self.of_dead().any(|record| record.session().process.as_ref() == Some(process));
        if has_died { Liveness::Ended } else { Liveness::Running }
    }

    fn shares_hook(&self, _session: &Session, _hook: PromptHook) -> bool {
        false
    }

    /// The limit is so small that most deliveries come in parts.
    fn quirks(&self, session: &Session) -> HostQuirks {
        if session.host == "claude" {
            return HostQuirks { output_limit: Some(1300), ..HostQuirks::default() };
        }
        let tool_names = ToolNames { completion: "task_complete", ..ToolNames::default() };
        HostQuirks { swap_tool: Some("rotate_handover"), tool_names, ..HostQuirks::default() }
    }
}

impl TranscriptFacts for Stage {
    always! {
        first_time(&Session) -> Option<Millis> = None;
        catch_up(&Session) -> () = ();
        why_no_size(&Session) -> Option<String> = None;
        is_at_usage_limit(&Session) -> bool = false;
        has_scheduled_command(&Session) -> bool = false;
        is_stop_hooks_prompt(&Session) -> bool = false;
    }

    fn agent_received(&self, session: &Session, _offset: u64, _text: &str) -> Option<bool> {
        Some(self.slot(session).has_got_delivery)
    }

    fn usage(&self, session: &Session) -> Option<Usage> {
        self.slot(session).tokens.map(|tokens| Usage { tokens, window: None, at: None })
    }

    fn first_usage(&self, session: &Session) -> Option<Usage> {
        self.slot(session).first_tokens.map(|tokens| Usage { tokens, window: None, at: None })
    }

    fn bytes(&self, session: &Session) -> u64 {
        self.slot(session).transcript.len() as u64
    }

    fn activity_since(&self, session: &Session, mark: TranscriptMark) -> Vec<Activity> {
        let later = self.slot(session).transcript.iter().skip(mark.offset as usize).filter(|(at, _)| *at > mark.at);
        later.map(|(_, activity)| activity.clone()).collect()
    }
}

impl FileFacts for Stage {
    always! {
        may_write_handover(&Session) -> bool = true;
        digest(&Path) -> Option<String> = None;
        locate(&Path, &str) -> Result<PathBuf, PathBuf> = Err(PathBuf::new());
        read(&Path) -> Result<Vec<u8>, String> = Err(String::new());
        worktrees(&Path) -> Vec<PathBuf> = vec!["/p".into()];
        own_command() -> String = String::new();
    }

    fn handover_file(&self, path: &Path) -> Option<FileSnapshot> {
        // An ended leg's file has another name, and no move changes it.
        let record = self.records().find(|record| record.session().handover_path() == path)?;
        let (text, modified) = self.slot(record.session()).file.clone()?;
        Some(FileSnapshot { digest: modified.to_string(), modified, text: Ok(text) })
    }

    fn target(&self, session: &Session, path: &Path) -> Target {
        if path.ends_with(session.id.to_string()) { Target::OwnHandover } else { Target::OthersHandover }
    }
}

impl StoreFacts for Stage {
    always! {
        why_cannot_save() -> Option<String> = None;
        model_limit(&Session) -> Option<u64> = None;
        why_calls_fail(&Session) -> Option<String> = None;
    }

    fn shelved(&self, kind: ShelfKind, key: &str) -> Option<String> {
        self.shelf.get(&(kind, key.to_owned())).cloned()
    }

    fn foreground(&self, session: &Session) -> Option<ForegroundSession> {
        let taken = self.foregrounds.iter().rfind(|(process, _)| Some(process) == session.process.as_ref());
        taken.map(|(_, front)| front.clone())
    }
}

impl RecordFacts for Stage {
    always! {
        search(&Record, &SearchRequest, Facts) -> String = String::new();
        handovers_of_newer_version(&Path) -> Vec<Source> = Vec::new();
    }

    fn stored(&self, source: &Source) -> Option<Stored> {
        match source {
            Source::Live(id) => self.slots.get(index(id)?)?.record.clone().map(Stored::from),
            other => self.parcels.get(other).cloned().map(Stored::from),
        }
    }

    fn new_handovers(&self, worktree: &Path) -> Vec<Parcel> {
        self.handovers(worktree).into_iter().filter(|parcel| parcel.handover.is_news()).collect()
    }

    fn handovers(&self, _project: &Path) -> Vec<Parcel> {
        self.records().filter_map(|record| Parcel::of(&record.work)).chain(self.parcels.values().cloned()).collect()
    }

    /// Only those that died count as recent, since the model leaves out the other reasons for rebuilding.
    fn recent_sessions(&self, _project: &Path) -> Vec<(Record, Millis)> {
        self.of_dead().map(|record| (record.clone(), self.now)).collect()
    }
}

impl SwitchFacts for Stage {
    always! {
        background_work(&Session) -> BackgroundWork = BackgroundWork::default();
        lasting_lines(&Session) -> Vec<u64> = Vec::new();
    }

    fn pane_obstacle(&self, session: &Session) -> Option<Obstacle> {
        self.slot(session).has_draft.then_some(Obstacle::Draft)
    }

    fn carry_over(&self, session: &Session) -> CarryOverReading {
        match self.slot(session).mode {
            Mode::Autopilot => {
                CarryOverReading { objective: Objective::Active(OBJECTIVE.into()), ..Default::default() }
            }
            _ => CarryOverReading::default(),
        }
    }

    fn methods(&self, session: &Session) -> AvailableMethods {
        self.slot(session).methods
    }
}

impl HistoryFacts for Stage {
    always! {
        working_set(&Session, Option<TranscriptMark>) -> WorkingSet = WorkingSet::default();
        hosts_summary(&Session, u64) -> Option<(String, TranscriptMark)> = None;
        read_on(&Unread) -> History = History::default();
        spent(&Session) -> Vec<Spent> = Vec::new();
        savings(&Session, Option<u64>) -> String = String::new();
        saving_percent(&Session, Option<u64>, &[PathBuf]) -> Option<f64> = None;
        commits(&Path, Millis) -> Option<Vec<Commit>> = None;
        git_head(&Path) -> Option<GitHead> = None;
        uncommitted_files(&Path) -> Result<Vec<String>, String> = Ok(Vec::new());
        committed_files(&Path, &[Commit]) -> Option<Vec<String>> = None;
    }

    fn summary(&self, session: &Session) -> History {
        self.chronicle(session, session.origin.began(), Chronicle::default()).finish()
    }

    fn recover(&self, session: &Session) -> RecoveredSession {
        let mut chronicle = self.chronicle(session, TranscriptMark::default(), Chronicle::for_recovery());
        let conversation = chronicle.conversation.take().unwrap();
        RecoveredSession { conversation, history: chronicle.finish(), ..RecoveredSession::default() }
    }

    fn first_prompt(&self, session: &Session) -> Option<String> {
        self.summary(session).messages.first().map(|message| message.text.clone())
    }
}
