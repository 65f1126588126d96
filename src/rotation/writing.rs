//! Asking for a handover, checking what the agent writes, and keeping a valid one.

use super::words::{Place, agent, user};
use super::{Cause, Effect, Handover, Mark, Mode, Step};
use crate::handover::{self, Checked, Fault};

/// How often a turn is kept going so that the agent can mend a handover given as its reply.
const MAX_REMINDERS: u8 = 2;

impl Step<'_> {
    pub(super) fn agent_writes_file(&self) -> bool {
        self.facts.may_write_handover(self.session) && self.facts.mode(self.session) != Mode::Plan
    }

    pub(super) fn place(&self) -> Place {
        let (path, max_chars) = (self.session.handover_path(), self.settings.max_chars);
        Place { path, max_chars, as_reply: !self.agent_writes_file() }
    }

    /// Starts waiting for a handover, and returns where the agent is to put it.
    pub(super) fn request_handover(&mut self) -> Place {
        self.session.request.get_or_insert_default();
        let place = self.place();
        self.out.effects.extend((!place.as_reply).then_some(Effect::MakeFolder));
        place
    }

    /// A command holds for its own turn. A handover that comes later is still taken.
    pub(super) fn end_users_request(&mut self) {
        if let Some(request) = &mut self.session.request {
            *request = Default::default();
        }
    }

    /// Answers a write of the handover's file, whether a file tool or a shell command made it.
    pub(super) fn check_after_tool(&mut self, by_file_tool: bool) {
        let Some(sighting) = self.facts.handover_file(self.session) else { return };
        let changed = self.session.file_digest.replace(sighting.digest.clone()) != Some(sighting.digest);
        if !changed && !by_file_tool {
            return;
        }
        match self.accept_file(sighting.text, self.mark_now()) {
            Ok(checked) => {
                self.tell_agent(agent::valid(checked.chars, self.settings.max_chars));
                self.tell_user(user::valid(checked.chars));
            }
            Err(faults) => self.tell_agent(agent::invalid(&faults, &self.place())),
        }
    }

    /// Takes in a change that no tool event showed, such as an edit by the user.
    pub(super) fn notice_file_change(&mut self) {
        let Some(sighting) = self.facts.handover_file(self.session) else { return };
        if self.session.file_digest.replace(sighting.digest.clone()) != Some(sighting.digest) {
            let offset = self.session.handover.as_ref().map_or(0, |handover| handover.written.offset);
            if let Ok(checked) = self.accept_file(sighting.text, Mark { at: sighting.modified, offset }) {
                self.tell_user(user::valid(checked.chars));
            }
        }
    }

    /// At the end of a turn: takes the handover from the reply, or reminds the agent that the user asked for one.
    pub(super) fn conclude_request(&mut self) {
        let Some(request) = self.session.request.clone().filter(|_| !self.session.is_ready()) else { return };
        let reply = self.facts.last_reply(self.session).and_then(|reply| handover::within_reply(&reply));
        let reminder = match reply.map(|text| self.accept(text, self.mark_now())) {
            Some(Ok(checked)) => return self.tell_user(user::valid_from_reply(checked.chars)),
            Some(Err(faults)) if request.by_user || self.session.attended => (request.reminders < MAX_REMINDERS)
                .then(|| agent::invalid(&faults, &Place { as_reply: true, ..self.place() })),
            None if request.by_user => (request.reminders == 0).then(|| agent::still_missing(&self.place())),
            _ => return,
        };
        match reminder {
            Some(reason) => {
                self.session.request.get_or_insert_default().reminders += 1;
                self.hold_back(reason);
            }
            None => {
                self.end_users_request();
                self.session.guard.held_back = true;
                self.tell_user(user::NONE_SAVED);
            }
        }
    }

    pub(super) fn offer_clear(&mut self) {
        if self.session.is_ready()
            && let Some(handover) = self.session.handover.as_mut().filter(|handover| !handover.user_told)
        {
            handover.user_told = true;
            self.tell_user(user::OFFER_CLEAR);
        }
    }

    fn mark_now(&self) -> Mark {
        Mark { at: self.facts.now(), offset: self.facts.transcript_bytes(self.session) }
    }

    fn accept_file(&mut self, text: Result<String, Fault>, written: Mark) -> Result<Checked, Vec<Fault>> {
        let accepted = text.map_err(|fault| vec![fault]).and_then(|text| self.accept(text, written));
        accepted.inspect_err(|_| self.outdate(Cause::FileChanged))
    }

    fn accept(&mut self, text: String, written: Mark) -> Result<Checked, Vec<Fault>> {
        let checked = handover::check(&text, self.settings.max_chars)?;
        self.session.handover = Some(Handover {
            text,
            goal: checked.goal.clone(),
            project: self.session.project.clone(),
            branch: self.facts.branch(self.session),
            written,
            outdated: None,
            dropped: false,
            delivered_to: None,
            user_told: false,
            announced: false,
        });
        self.session.request = None;
        self.session.guard.rewrite_due = false;
        Ok(checked)
    }
}
