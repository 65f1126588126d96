//! The rules. Pure: a session, an event, facts and settings go in; a reply and effects come out.
//! Nothing here knows a file, a clock, a variable or a host's name.

mod blindness;
mod budget;
mod clearing;
mod commands;
mod delivery;
mod event;
mod facts;
mod freshness;
mod guard;
mod id;
mod lifecycle;
mod outcome;
mod parts;
mod pins;
mod prompt_context;
mod record;
mod recovery;
mod retention;
mod session;
mod settings;
mod summary;
mod tools;
pub mod words;
mod writing;

pub use budget::{Band, Basis, Budget, CompactionPoint, Gauge};
pub use clearing::{
    Attempt, Belongings, Carried, Chain, Ending, Means, Method, Objective, Obstacle, Order, Origin, Schedule, Sight,
    Then, Timing, Todo, ToolNames, Work,
};
pub use delivery::{has_room_for_part, resumable};
pub use event::{Cause, Command, Event, FileWrite, Mode, Opening, Prompt, Tool, ToolKind};
pub use facts::{Activity, Facts, Sighting, Target, Usage};
pub use id::{SessionId, find_by_prefix};
pub use outcome::{Effect, Outcome, Reply, Verdict};
pub use parts::{MAX_CHARS_CEILING, PARTS};
pub use recovery::{Offer, reconstruction};
pub use retention::{expired_handovers, is_forgettable};
pub use session::{DAY, Handover, Head, HostProcess, Liveness, Mark, Millis, ProcessSpace, Seat, Session, State};
pub use settings::{AfterClear, ClearWith, Settings};
pub use summary::{AttemptReport, Choices, Listing, Status};

/// Applies one event to its session. `part` picks which piece of a delivery this hook entry carries.
pub fn decide(session: &mut Session, event: &Event, part: usize, facts: &dyn Facts, settings: &Settings) -> Outcome {
    let mut step = Step { session, facts, settings, out: Outcome::default() };
    if !settings.enabled {
        if let Event::Prompt(Prompt::Command(_)) = event {
            step.answer(words::user::DISABLED);
        }
        return step.out;
    }
    match event {
        Event::Start(opening) => step.start(*opening),
        Event::End { may_clear } => step.end(*may_clear),
        Event::Prompt(prompt) => step.prompt(prompt),
        Event::BeforeTool(tool) => step.before_tool(tool),
        Event::Permission(tool) => step.permission(tool),
        Event::AfterTool(tool) => step.after_tool(tool),
        Event::SubagentTool(tool) => step.subagent_tool(tool),
        Event::Stop { after_hold_back } => step.stop(*after_hold_back),
        Event::Measured => step.refresh_budget(),
        Event::Clearing { job, sight } => step.advance_attempt(job.as_ref(), sight),
        Event::Compacting => step.session.pins_due = true,
        Event::Collect | Event::PromptReady(_) => {}
    }
    if matches!(event, Event::Start(_) | Event::Prompt(_) | Event::Collect) && step.out.reply.verdict.is_none() {
        step.take_part(part);
    }
    let can_carry_pins = match event {
        Event::Prompt(Prompt::News(cause)) => cause.is_users(),
        event => matches!(
            event,
            Event::Start(Opening::Compacted)
                | Event::Prompt(Prompt::Command(_) | Prompt::WithSkill | Prompt::Kickoff)
                | Event::BeforeTool(_)
        ),
    };
    if can_carry_pins && step.out.reply.verdict.is_none() {
        step.restate_pins();
    }
    if matches!(event, Event::Prompt(_) | Event::BeforeTool(_) | Event::AfterTool(_) | Event::Stop { .. }) {
        step.report_outdating();
        step.report_attempt();
    }
    step.take_straggler(event);
    step.pass_on_prompt_context(event);
    step.out
}

/// The session as it stands once its file and transcript have been looked at again.
pub fn reviewed(mut session: Session, facts: &dyn Facts, settings: &Settings) -> Session {
    Step { session: &mut session, facts, settings, out: Outcome::default() }.review();
    session
}

/// One event being applied. Each file of this folder adds the methods of one concern.
struct Step<'a> {
    session: &'a mut Session,
    facts: &'a dyn Facts,
    settings: &'a Settings,
    out: Outcome,
}

impl Step<'_> {
    fn tell_user(&mut self, line: impl AsRef<str>) {
        self.out.reply.tell_user(line.as_ref());
    }

    fn tell_agent(&mut self, text: impl AsRef<str>) {
        self.out.reply.tell_agent(text.as_ref());
    }

    fn answer(&mut self, text: impl AsRef<str>) {
        self.out.reply.verdict = Some(Verdict::answer(text.as_ref()));
    }

    fn deny(&mut self, reason: impl AsRef<str>) {
        self.out.reply.verdict = Some(Verdict::Deny(words::signed(reason.as_ref())));
    }

    fn hold_back(&mut self, reason: impl AsRef<str>) {
        if self.facts.mode(self.session) == Mode::Autopilot {
            self.session.origin.get_or_insert(Origin::Guard);
        } else if !(self.session.guard.rewrite_due && self.session.guard.background_news) {
            self.session.origin = Some(Origin::HoldBack);
        }
        self.out.reply.verdict = Some(Verdict::HoldBack(words::signed(reason.as_ref())));
    }
}
