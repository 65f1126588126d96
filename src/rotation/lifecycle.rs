//! A session's start, prompts, stops and end, and its link to the session before it.

use super::session::Writing;
use super::words::{report, user};
use super::{Band, Cause, Chain, Effect, Obstacle, Opening, Origin, Prompt, Seat, Step, Then};
use crate::text::digest;

impl Step<'_> {
    pub(super) fn start(&mut self, opening: Opening) {
        if opening == Opening::Compacted {
            (self.session.compacted_at, self.session.pins_due) = (Some(self.facts.event_time()), true);
            return;
        }
        self.session.ended = false;
        // Every entry that carries a part raises this event, and a prompt may overtake them all. The first does the work.
        if !self.session.opened {
            self.open(opening);
        }
        self.receive();
        self.take_seat();
        self.name_settings_faults();
    }

    pub(super) fn end(&mut self, may_clear: bool) {
        self.session.ended = true;
        self.session.cancel_waiting_attempt();
        self.session.outbox.clear();
        // A session that was never used shows itself only now. But a host may report an end late.
        // A seat that was taken in the future shows only that the clock was set back.
        let is_newer = |seat: Seat| seat.since > self.facts.event_time() && seat.since <= self.facts.now();
        if may_clear && !self.facts.seat(self.session).is_some_and(is_newer) {
            self.take_seat();
        }
    }

    pub(super) fn prompt(&mut self, prompt: &Prompt) {
        if !self.session.opened {
            self.open(self.infer_opening());
        }
        self.session.ended = false;
        self.name_settings_faults();
        self.mention_slow_transcript();
        self.notice_file_change();
        match prompt {
            Prompt::Command(command) => {
                self.take_seat();
                self.session.stop_attempt(Obstacle::UserActivity);
                self.command(command);
                self.note_user(false);
            }
            Prompt::News(cause) if cause.is_users() => self.typed_prompt(cause.clone(), false),
            Prompt::Kickoff => self.typed_prompt(Cause::Prompt, true),
            Prompt::WithSkill => {
                self.typed_prompt(Cause::Prompt, false);
                self.brief_on_skill();
            }
            Prompt::News(Cause::Schedule) if self.session.retired => self.answer(user::RETIRED),
            // A host may drop what a hook adds to a prompt that nobody typed, so the agent is told nothing here.
            Prompt::News(cause) => self.outdate(cause.clone()),
            Prompt::Nudge => {}
        }
    }

    fn typed_prompt(&mut self, cause: Cause, has_kickoff_text: bool) {
        self.take_seat();
        self.age_request();
        self.outdate(cause);
        self.receive();
        self.note_user(has_kickoff_text);
        self.session.just_prompted = self.session.guard.agent_told > Band::Quiet;
        self.guard_prompt();
        self.session.origin = (self.session.guard.agent_told > Band::Quiet).then_some(Origin::Guard);
    }

    /// A typed prompt shows that the user is there, unless it is the one that rotate sent to start this session off.
    fn note_user(&mut self, has_kickoff_text: bool) {
        // A respawned host is started with its first prompt, which may be the user's objective.
        let source = || self.facts.session(self.session.follows.as_ref()?);
        let is_own = |_: &Then| has_kickoff_text || source().is_some_and(|source| source.was_respawned());
        let kickoff = self.session.chain.kickoff.filter(is_own);
        let session = &mut *self.session;
        session.chain.kickoff = None;
        // In autopilot, a successor that is to wait can do so only by declaring the task complete.
        (session.retired, session.just_prompted, session.completion_requested) =
            (false, false, kickoff == Some(Then::Wait));
        if kickoff.is_none() {
            session.chain = Chain::default();
        }
    }

    pub(super) fn stop(&mut self, after_hold_back: bool) {
        self.session.outbox.clear();
        self.name_settings_faults();
        self.mention_slow_transcript();
        self.review();
        self.session.writing.take_if(|writing| *writing == Writing::Begun);
        self.conclude_request();
        if self.out.reply.verdict.is_none() {
            self.guard_stop(after_hold_back);
        }
        self.follow_up_handover();
    }

    /// For hosts that first show a session with its first prompt.
    fn infer_opening(&self) -> Opening {
        if self.facts.usage(self.session).is_some() {
            Opening::Resume
        } else if self.facts.seat(self.session).is_some() {
            Opening::Clear
        } else {
            Opening::Launch
        }
    }

    fn open(&mut self, opening: Opening) {
        self.session.opened = true;
        if !matches!(opening, Opening::Launch | Opening::Clear) {
            return;
        }
        if !self.session.attended {
            return self.out.effects.push(Effect::Prune);
        }
        let seat = (opening == Opening::Clear).then(|| self.facts.seat(self.session)).flatten();
        let earlier_id = seat.map(|seat| seat.session).filter(|id| *id != self.session.id);
        match earlier_id.as_ref().and_then(|id| self.facts.session(id)) {
            Some(earlier) => {
                self.session.awaits = Some(earlier.id);
                self.session.listed = earlier.listed;
                self.session.told.settings = earlier.told.settings;
            }
            // Also after a session that no hook has seen in use, which may be one that was just resumed.
            None => {
                let mut unreadable = self.facts.handovers_of_newer_version(&self.session.project);
                unreadable.retain(|id| Some(id) == earlier_id.as_ref());
                if let Some(line) = report::from_newer_version(&unreadable) {
                    self.tell_user(format!("no handover delivered. {line}"));
                }
                self.announce_waiting();
                self.out.effects.push(Effect::Prune);
            }
        }
    }

    fn take_seat(&mut self) {
        if let (Some(handover), Some(process)) = (&mut self.session.handover, &self.session.process)
            && !handover.was_seen_in(process)
        {
            handover.seen_in.push(process.clone());
        }
        let seated = || self.facts.seat(self.session).is_some_and(|seat| seat.session == self.session.id);
        if self.session.attended && !seated() {
            let seat = Seat { session: self.session.id.clone(), since: self.facts.event_time() };
            self.out.effects.push(Effect::TakeSeat(seat));
        }
    }

    pub(super) fn name_settings_faults(&mut self) {
        let faults = &self.settings.faults;
        let current = (!faults.is_empty()).then(|| digest(faults.concat().as_bytes()));
        if current != self.session.told.settings {
            self.session.told.settings = current;
            if !faults.is_empty() {
                let line = user::settings_faults(faults);
                self.tell_user(&line);
                self.out.effects.push(Effect::Log(line));
            }
        }
    }

    fn mention_slow_transcript(&mut self) {
        let Some(limit) = self.facts.slow_transcript_bytes(self.session) else { return };
        let bytes = self.facts.transcript_bytes(self.session);
        if bytes > limit && !self.session.told.slow_transcript {
            self.session.told.slow_transcript = true;
            self.tell_user(user::slow_transcript(bytes));
        }
    }
}
