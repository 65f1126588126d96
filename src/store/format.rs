//! How sessions are stored on disk. The core's types are converted to and from that format here, and only here.
//!
//! `sessions/ID.json` holds a [`SessionRecord`] in format 2, and `seats/` holds a `ForegroundSession` for each host
//! process in format 1. `mod.rs` lists the rest of the state folder. Format 2 is format 1 with more fields and values,
//! so one type reads both. The stored names are those of format 1, and some differ from the names in the core.
//!
//! To add a field:
//! 1. Add it to its owner in `rotation/state/`, and to the record here with `#[serde(default)]`, so that older records
//!    still open. The compiler then points at both conversions below.
//! 2. If a release writes the present format, raise [`Record::FORMAT`]. That release would otherwise drop the field
//!    when it saves; a higher format makes it leave the record alone. The same goes for a new value of an enum. So far,
//!    only format 1 has been released.
//! 3. Never rename or remove a released field. `tests/fast/stored.rs` opens a state folder of each release. At a
//!    release with a new format, run its `keep_this_versions_state` to add one.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::envelope::Record;
use crate::handover::{FirstStep, MessageKind, UserMessage};
use crate::rotation::state::attempt::{Attempt, AttemptStage, Attempts, Failure};
use crate::rotation::state::budget::ChainBudget;
use crate::rotation::state::guard::Guard;
use crate::rotation::state::handover::{Content, Handover, HandoverState, KnownFile};
use crate::rotation::state::inbox::{Delivery, Inbox, PromptText};
use crate::rotation::state::lifecycle::{Attendance, GivenWarnings, Lifecycle};
use crate::rotation::state::lineage::Lineage;
use crate::rotation::state::meter::{Meter, MeterHealth, Start};
use crate::rotation::state::origin::{Origin, SwapNews};
use crate::rotation::state::pins::{Pin, Pins};
use crate::rotation::state::request::{AskedBy, Request, RequestStage, Rewrite, Write};
use crate::rotation::state::session::{Chain, Leg};
use crate::rotation::state::streak::Streak;
use crate::rotation::state::words::Words;
use crate::rotation::*;

impl Record for SessionRecord {
    const FORMAT: u32 = 3;
}

impl Record for ForegroundSession {}

impl Record for LogEntry {
    const FORMAT: u32 = 2;
}

impl Record for Vec<UserMessage> {
    const FORMAT: u32 = 2;
    const MAX_BYTES: u64 = 1_000_000_000;
}

/// Makes a plain type of the core storable, with the field and variant names listed here.
/// If the core renames a field or adds a variant, this no longer compiles.
macro_rules! stored_as {
    ($($kind:tt $name:ident $body:tt)*) => {$(const _: () = {
        type Core = $name;
        #[derive(Serialize, Deserialize)]
        #[serde(remote = "Core", rename_all = "snake_case")]
        $kind Stored $body
        impl Serialize for Core {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> { Stored::serialize(self, serializer) }
        }
        impl<'de> Deserialize<'de> for Core {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> { Stored::deserialize(deserializer) }
        }
    };)*};
}

stored_as! {
    struct ForegroundSession { session: SessionId, since: Millis }
    struct HostProcess { pid: u32, started: String, space: Option<ProcessSpace> }
    struct ProcessSpace { machine: String, namespace: String }
    struct HostLimits { window: Option<u64>, chosen_window: Option<u64>, reported_point: Option<u64> }
    struct Budget { tokens: u64, basis: Basis, warn: u64, force: u64, hard: u64 }
    struct GitHead { branch: Option<String>, commit: Option<String> }
    struct TranscriptMark { at: Millis, offset: u64 }
    struct PromptText { text: String, offset: u64, is_sent: bool }
    struct CarryOver {
        autopilot: bool, objective: Option<String>, schedules: Vec<Schedule>, todos: Vec<Todo>, surviving: Vec<RunningWork>,
        closing_reply: Option<String>, todo_folder: Option<PathBuf>, agent: Option<String>, shell_folder: Option<PathBuf>,
    }
    struct MethodInUse { method: Option<Method>, remedy: Option<String> }
    struct SwapNews { tokens_before: Option<u64>, first_step: String }
    struct UserMessage { kind: MessageKind, text: String, at: Option<Millis>, is_open: bool, #[serde(default)] from_file: bool }
    enum MessageKind { Prompt, MidTurn, Dialog(String), Answer(String), Goal }
    struct LogEntry {
        earlier: Vec<String>, follows_gap: bool, session: SessionId, leg: u32, host: String, began: Option<Millis>,
        ended: Option<Millis>, spending: Option<Spending>, compactions: Vec<Compaction>, commits: Option<Vec<Commit>>,
        files: Option<Vec<String>>, handed_on: Option<HandedOn>, ending: LegEnding,
    }
    struct Spending {
        calls: u64, subagent_calls: u64, input: u64, cached: u64, output: u64, peak: u64, last_call: (Millis, String),
    }
    struct Compaction { at: Millis, tokens_before: u64 }
    struct Commit { at: Millis, hash: String, subject: String }
    struct HandedOn { id: SessionId, written: Millis, goal: String, first_step: String }
    enum LegEnding { Swap, OwnClear, UsersClear, Resumed, Rebuilt, Plan, Open, PerhapsOpen, UsageLimit, Closed, Died }
    struct Schedule { timing: Timing, prompt: String }
    enum Timing { Every(Millis), Cron(String), Once(Millis), SelfPaced }
    enum Basis { Setting, Chain, Reported, ChosenWindow, Window, Refusal, Guess }
    enum Band { Quiet, Warn, Force, Hard }
    enum MeterHealth { Working, Missing(u8), Blind(String) }
    enum AskedBy { Guard, User, UserToContinue, HoldBack }
    enum Write { Begun, Refused }
    enum FirstStep { Work, Done, AskTheUser }
    enum Method { InPlace, Native, Keys, Respawn }
    enum AfterClear { Continue, Wait }
    enum Cause { Prompt, MidTurnMessage, UserShell, Schedule, Report, Tool(String), FileChanged, Rewind }
    enum Obstacle {
        Draft, Dialog, RunningTurn, VimNormalMode, ShellMode, UnknownScreen, CopyMode, SynchronisedPanes, InputOff,
        OtherProgram, OtherSession, HostGone, Subagent, BackgroundShell, UserActivity, Outdated(Cause), Rewritten,
        SameHandover, TooManyRotations, UnreadableObjective, ObjectiveAtOdds, NeedsAllowAll, NoSuccessor, Abandoned,
        NotSwapped, ToolNotCalled, UnreadAnswer, Fault(String),
    }
}

/// Derives the same for each record. To see what a field means, find it in a conversion below and look at its owner.
macro_rules! records {
    ($($item:item)*) => {$(#[derive(Serialize, Deserialize)] #[serde(rename_all = "snake_case")] $item)*};
}

records! {
    pub struct SessionRecord {
        id: SessionId, host: String, project: PathBuf, project_mark: Option<String>, transcript: PathBuf,
        process: Option<HostProcess>, attended: bool, opened: bool, ended: bool, retired: bool, told: ToldRecord,
        gauge: HostLimits, budget: Option<Budget>, guard: GuardRecord,
        #[serde(default)] meter: MeterHealth, compacted_at: Option<Millis>, inherited: Option<InheritedRecord>,
        request: Option<RequestRecord>, origin: Option<AskedBy>, writing: Option<Write>, just_prompted: bool,
        file_digest: Option<String>, file_modified: Option<Millis>, handover: Option<HandoverRecord>,
        pins: Vec<String>, unpinned: Vec<String>, pins_due: bool,
        #[serde(default)] pin_quotes: Vec<Option<String>>, words: Option<String>, #[serde(default)] words_due: bool,
        #[serde(default)] pins_from_file: Vec<bool>,
        follows: Option<SessionId>, first_prompt: Option<String>, chain: StreakRecord, attempts: Vec<AttemptRecord>,
        #[serde(default)] log: Vec<String>,
        objective: Option<String>, completion_requested: bool,
        #[serde(default)] subfolder: PathBuf, #[serde(default)] off: bool, chain_budget: Option<u64>,
        unlinked_since: Option<Millis>, #[serde(default)] awaits_copy: bool, #[serde(default)] ended_for_plan: bool,
        awaits: Option<SessionId>, outbox: Vec<Option<String>>, prompt_text: Option<PromptText>, listed: Vec<SessionId>,
        #[serde(default)] restating: bool,
        #[serde(default)] leg: LegRecord, method: Option<MethodInUse>, #[serde(default)] driven: bool,
    }
    #[derive(Default)]
    struct LegRecord {
        earlier_legs: u32, began: TranscriptMark, running: Vec<RunningWork>, untold: Option<SwapNews>, failed_swaps: u8,
        #[serde(default)] lasting_lines: Vec<u64>,
    }
    struct ToldRecord { settings: Option<String>, crowded_start: bool, slow_transcript: bool }
    struct GuardRecord {
        last_band: Band, agent_told: Band, user_told: Band, held_back: bool, denials: u64, rewrite_requests: u8,
        rewrite_due: bool, background_news: bool, attempt_interrupted: bool, released: bool,
        #[serde(default)] rewrite_asked: bool, #[serde(default)] is_refused: bool,
    }
    struct InheritedRecord { starting_tokens: Option<u64> }
    struct RequestRecord { by_user: bool, reminders: u8 }
    struct StreakRecord {
        rotations: u64, last_handover: Option<String>, kickoff: Option<AfterClear>, stopped_by: Option<Obstacle>,
        #[serde(default)] swaps: u64,
    }
    struct HandoverRecord {
        text: String, goal: String, first_step: FirstStep, project: PathBuf, worktree: Option<PathBuf>,
        head: Option<GitHead>, files: Vec<(String, Option<String>)>, written: TranscriptMark, carried: CarryOver,
        #[serde(default)] seen_in: Vec<HostProcess>, announced: bool, words: Option<String>,
        delivery: Option<Vec<String>>, log_entry: Option<String>,
        outdated: Option<Cause>, dropped: bool, delivered_to: Option<SessionId>, user_told: bool,
    }
    struct AttemptRecord {
        method: Method, then: AfterClear, started_at: Millis, deadline: Millis, job: Option<HostProcess>,
        stage: Stage, waits_for: Option<Obstacle>, idle_since: Option<Millis>, ending: Option<Ending>, user_told: bool,
    }
    enum Stage { Waiting, Clearing, Prompting }
    enum Ending { Delivered, Unprompted(Obstacle), Stopped(Obstacle), GaveUp(Obstacle) }
}

impl From<SessionRecord> for Session {
    fn from(record: SessionRecord) -> Self {
        let SessionRecord { id, host, project, project_mark, transcript, process, budget, guard, told, chain, .. } =
            record;
        let stage = match record.request {
            None => RequestStage::Closed,
            Some(RequestRecord { by_user: false, reminders }) => RequestStage::Open { reminders },
            Some(RequestRecord { by_user: true, reminders }) => RequestStage::Commanded { reminders },
        };
        let rewrite = Rewrite {
            after_background_work: guard.background_news,
            clear_was_waiting: guard.attempt_interrupted,
            is_asked: guard.rewrite_asked,
        };
        let delivery = match record.awaits {
            Some(earlier) => Delivery::ExpectedFrom(earlier),
            None if record.outbox.iter().all(Option::is_none) => Delivery::None,
            None if record.restating => Delivery::Restating(record.outbox),
            None => Delivery::InParts(record.outbox),
        };
        let start = record.inherited.map_or(Start::WithoutHandover, |start| Start::FromHandover(start.starting_tokens));
        let warnings = GivenWarnings { settings: told.settings, slow_transcript: told.slow_transcript };
        let GuardRecord { last_band, agent_told, user_told, held_back, denials, rewrite_requests, .. } = guard;
        let quotes = record.pin_quotes.into_iter().chain(std::iter::repeat(None));
        let marks = quotes.zip(record.pins_from_file.into_iter().chain(std::iter::repeat(false)));
        let pin = |(text, (quote, from_file))| Pin { text, quote, from_file };
        let pins = record.pins.into_iter().zip(marks).map(pin).collect();
        let LegRecord { earlier_legs, began, running, lasting_lines, untold, failed_swaps } = record.leg;
        Self {
            id,
            host,
            project,
            project_mark,
            transcript,
            process,
            budget,
            attendance: Attendance::of(record.attended, record.driven),
            limits: record.gauge,
            subfolder: record.subfolder,
            method: record.method,
            last_list: record.listed,
            lifecycle: Lifecycle::restore(
                record.opened,
                record.ended,
                record.retired,
                guard.released,
                record.off,
                warnings,
            ),
            lineage: Lineage::restore(record.unlinked_since, record.awaits_copy, record.ended_for_plan),
            file: KnownFile::restore(record.file_digest, record.file_modified),
            inbox: Inbox::restore(delivery, record.prompt_text),
            attempts: Attempts::restore(record.attempts.into_iter().map(Into::into).collect()),
            autopilot: Autopilot::restore(record.objective, record.completion_requested),
            leg: Leg {
                origin: Origin::restore(earlier_legs, began, running, lasting_lines, untold),
                meter: Meter::restore(record.meter, record.compacted_at, start),
                guard: Guard::restore(
                    last_band,
                    agent_told,
                    user_told,
                    held_back,
                    denials,
                    rewrite_requests,
                    failed_swaps,
                    guard.is_refused,
                ),
                request: Request::restore(
                    stage,
                    record.origin,
                    record.writing,
                    guard.rewrite_due.then_some(rewrite),
                    record.just_prompted,
                ),
                handover: record.handover.map(Into::into),
            },
            chain: Chain {
                pins: Pins::restore(pins, record.unpinned, record.pins_due),
                streak: Streak::restore(
                    chain.rotations.saturating_sub(chain.swaps),
                    chain.swaps,
                    chain.last_handover,
                    chain.kickoff,
                    chain.stopped_by == Some(Obstacle::SameHandover),
                ),
                previous_session: record.follows,
                words: Words::restore(record.words, record.first_prompt, record.words_due),
                budget: ChainBudget::restore(record.chain_budget, told.crowded_start),
                log: record.log,
            },
        }
    }
}

impl From<Session> for SessionRecord {
    fn from(session: Session) -> Self {
        let Session { id, host, project, project_mark, transcript, process, budget, lifecycle, leg, chain, .. } =
            session;
        let (last_band, agent_told, user_told, held_back, denials, rewrite_requests, failed_swaps, is_refused) =
            leg.guard.parts();
        let (earlier_legs, began, running, lasting_lines, untold) = leg.origin.parts();
        let (stage, origin, writing, rewrite, just_prompted) = leg.request.parts();
        let (meter, compacted_at, start) = leg.meter.parts();
        let restating = session.inbox.is_restating();
        let (delivery, prompt_text) = session.inbox.parts();
        let (pins, unpinned, pins_due) = chain.pins.parts();
        let (pins, pin_quotes, pins_from_file) =
            pins.into_iter().map(|pin| (pin.text, pin.quote, pin.from_file)).collect();
        let (words, first_prompt, words_due) = chain.words.parts();
        let (clears, swaps, last_handover, kickoff, has_repeated) = chain.streak.parts();
        let stopped_by = has_repeated.then_some(Obstacle::SameHandover);
        let (opened, ended, retired, released, off, GivenWarnings { settings, slow_transcript }) = lifecycle.parts();
        let (chain_budget, crowded_start) = chain.budget.parts();
        let (unlinked_since, awaits_copy, ended_for_plan) = session.lineage.parts();
        let (file_digest, file_modified) = session.file.parts();
        let (objective, completion_requested) = session.autopilot.parts();
        let (awaits, outbox) = match delivery {
            Delivery::None => (None, Vec::new()),
            Delivery::ExpectedFrom(earlier) => (Some(earlier), Vec::new()),
            Delivery::InParts(parts) | Delivery::Restating(parts) => (None, parts),
        };
        Self {
            id,
            host,
            project,
            project_mark,
            transcript,
            process,
            budget,
            meter,
            compacted_at,
            origin,
            writing,
            just_prompted,
            pins,
            unpinned,
            pins_due,
            awaits,
            outbox,
            restating,
            prompt_text,
            attended: session.attendance == Attendance::Interactive,
            driven: session.attendance == Attendance::Driven,
            opened,
            ended,
            retired,
            told: ToldRecord { settings, slow_transcript, crowded_start },
            subfolder: session.subfolder,
            off,
            chain_budget,
            gauge: session.limits,
            guard: GuardRecord {
                last_band,
                agent_told,
                user_told,
                held_back,
                denials,
                rewrite_requests,
                rewrite_due: rewrite.is_some(),
                background_news: rewrite.is_some_and(|rewrite| rewrite.after_background_work),
                attempt_interrupted: rewrite.is_some_and(|rewrite| rewrite.clear_was_waiting),
                rewrite_asked: rewrite.is_some_and(|rewrite| rewrite.is_asked),
                released,
                is_refused,
            },
            inherited: match start {
                Start::WithoutHandover => None,
                Start::FromHandover(starting_tokens) => Some(InheritedRecord { starting_tokens }),
            },
            request: match stage {
                RequestStage::Closed => None,
                RequestStage::Open { reminders } => Some(RequestRecord { by_user: false, reminders }),
                RequestStage::Commanded { reminders } => Some(RequestRecord { by_user: true, reminders }),
            },
            unlinked_since,
            awaits_copy,
            ended_for_plan,
            file_digest,
            file_modified,
            handover: leg.handover.map(Into::into),
            follows: chain.previous_session,
            log: chain.log,
            first_prompt,
            words,
            words_due,
            pin_quotes,
            pins_from_file,
            chain: StreakRecord { rotations: clears + swaps, swaps, last_handover, kickoff, stopped_by },
            attempts: session.attempts.all().iter().cloned().map(Into::into).collect(),
            objective,
            completion_requested,
            listed: session.last_list,
            leg: LegRecord { earlier_legs, began, running, lasting_lines, untold, failed_swaps },
            method: session.method,
        }
    }
}

impl From<HandoverRecord> for Handover {
    fn from(record: HandoverRecord) -> Self {
        let HandoverRecord { text, goal, first_step, project, worktree, head, files, written, user_told, .. } = record;
        let state = match (record.delivered_to, record.outdated) {
            (Some(to), outdated_by) => HandoverState::Delivered { to, outdated_by },
            (None, outdated_by) if record.dropped => HandoverState::Dropped { outdated_by },
            (None, Some(cause)) => HandoverState::Outdated { cause, user_told },
            (None, None) => HandoverState::Ready { clear_considered: user_told },
        };
        let content = Content { text, goal, first_step, project, worktree, head, files, written };
        let HandoverRecord { carried, seen_in, announced, words, delivery, log_entry, .. } = record;
        Self::restore(content, state, carried, seen_in, announced, words, delivery, log_entry)
    }
}

impl From<Handover> for HandoverRecord {
    fn from(handover: Handover) -> Self {
        let (
            Content { text, goal, first_step, project, worktree, head, files, written },
            state,
            carried,
            seen_in,
            announced,
            words,
            delivery,
            log_entry,
        ) = handover.parts();
        let (outdated, dropped, delivered_to, user_told) = match state {
            HandoverState::Ready { clear_considered } => (None, false, None, clear_considered),
            HandoverState::Outdated { cause, user_told } => (Some(cause), false, None, user_told),
            HandoverState::Dropped { outdated_by } => (outdated_by, true, None, true),
            HandoverState::Delivered { to, outdated_by } => (outdated_by, false, Some(to), true),
        };
        Self {
            text,
            goal,
            first_step,
            project,
            worktree,
            head,
            files,
            written,
            carried,
            seen_in,
            announced,
            words,
            delivery,
            log_entry,
            outdated,
            dropped,
            delivered_to,
            user_told,
        }
    }
}

impl From<AttemptRecord> for Attempt {
    fn from(record: AttemptRecord) -> Self {
        let AttemptRecord { method, then: after_clear, started_at, deadline, job, idle_since, user_told, .. } = record;
        let clear_ordered = !matches!(record.stage, Stage::Waiting);
        let failed = |failure| AttemptStage::Failed { failure, clear_ordered, user_told };
        let stage = match record.ending {
            None if clear_ordered => AttemptStage::Clearing,
            None => AttemptStage::Waiting { for_work: record.waits_for, idle_since },
            Some(Ending::Delivered) => {
                AttemptStage::Delivered { prompt_ordered: matches!(record.stage, Stage::Prompting) }
            }
            Some(Ending::Unprompted(why)) => failed(Failure::Unprompted(why)),
            Some(Ending::Stopped(why)) => failed(Failure::Stopped(why)),
            Some(Ending::GaveUp(why)) => failed(Failure::GaveUp(why)),
        };
        Self { method, after_clear, started_at, deadline, job, stage }
    }
}

impl From<Attempt> for AttemptRecord {
    fn from(Attempt { method, after_clear: then, started_at, deadline, job, stage }: Attempt) -> Self {
        let (stage, waits_for, idle_since, ending, user_told) = match stage {
            AttemptStage::Waiting { for_work, idle_since } => (Stage::Waiting, for_work, idle_since, None, false),
            AttemptStage::Clearing => (Stage::Clearing, None, None, None, false),
            AttemptStage::Delivered { prompt_ordered } => (
                if prompt_ordered { Stage::Prompting } else { Stage::Clearing },
                None,
                None,
                Some(Ending::Delivered),
                true,
            ),
            AttemptStage::Failed { failure, clear_ordered, user_told } => {
                let ending = match failure {
                    Failure::Unprompted(why) => Ending::Unprompted(why),
                    Failure::Stopped(why) => Ending::Stopped(why),
                    Failure::GaveUp(why) => Ending::GaveUp(why),
                };
                (if clear_ordered { Stage::Clearing } else { Stage::Waiting }, None, None, Some(ending), user_told)
            }
        };
        Self { method, then, started_at, deadline, job, stage, waits_for, idle_since, ending, user_told }
    }
}
