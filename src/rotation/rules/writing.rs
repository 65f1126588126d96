//! Asking for a handover, checking what the agent writes, and keeping a valid one.

use super::Step;
use crate::handover::{self, Fault};
use crate::rotation::messages::{Destination, Next, agent, signed, user};
use crate::rotation::state::handover::{Content, Handover};
use crate::rotation::{Cause, Effect, Method, Obstacle, Session, TranscriptMark, Verdict};

impl Step<'_> {
    pub(super) fn destination(&self) -> Destination {
        let may_write = self.facts.files.may_write_handover(self.session) && !self.in_plan_mode();
        let request = &self.session.leg.request;
        let asked_by = request.asked_by().filter(|_| request.is_commanded() || request.is_clear_postponed());
        let swaps = match asked_by {
            Some(asked_by) => self.method(asked_by, true) == Some(Method::InPlace),
            None => self.next() == Next::Swap,
        };
        Destination {
            path: self.session.handover_path(),
            max_chars: self.settings.max_chars,
            instructions: self.settings.instructions.clone(),
            as_reply: !may_write,
            swaps,
            form_is_known: false,
            tool: self.quirks().swap_tool.filter(|_| swaps),
        }
    }

    /// Starts waiting for a handover, and returns where the agent is to put it.
    pub(super) fn request_handover(&mut self) -> Destination {
        self.session.leg.request.open();
        let destination = self.destination();
        if !destination.as_reply {
            self.effect(Effect::MakeFolder);
        }
        destination
    }

    /// Keeps the turn going, with this as the agent's next instruction.
    pub(super) fn hold_back(&mut self, reason: impl AsRef<str>) {
        let answer_is_on_screen = self.turn_ends_with_answer();
        self.session.leg.request.held_back(answer_is_on_screen);
        self.out.reply.verdict = Some(Verdict::HoldBack(signed(reason.as_ref())));
    }

    /// Answers a write of the handover's file, whether a file tool or a shell command made it.
    pub(super) fn check_after_tool(&mut self, by_file_tool: bool) {
        if !by_file_tool && !self.expects_write() {
            return self.check_after_other_work();
        }
        if let Some(file) = self.take_written_file(by_file_tool) {
            self.answer_write(file.text);
        }
    }

    pub(super) fn answer_write(&mut self, text: Result<String, Fault>) {
        let chars = match self.accept_file(text, self.mark_now()) {
            Ok(chars) => chars,
            Err(faults) => {
                self.session.leg.request.refuse_write();
                return self.tell_agent(agent::invalid(&faults, &self.destination()));
            }
        };
        // By the end of the turn, the host may take the objective for finished.
        self.record_carry_over();
        let not_pinned = self.adopt_pins();
        let (warnings, next) = if self.consider_swap() {
            // The old context is not asked again, so it has no use for warnings.
            (String::new(), agent::swap_follows(self.quirks().swap_tool))
        } else {
            self.tell_user(user::valid(chars));
            (self.warnings_on_handover(not_pinned.invented), self.instruction_after_handover())
        };
        self.tell_agent(agent::valid(chars, self.settings.max_chars, &warnings, &next));
        for refusal in not_pinned.refusals {
            self.tell_user(&refusal);
            self.tell_agent(refusal);
        }
        self.effect(Effect::RemoveSetAside);
    }

    /// A script may have written the handover that was asked for, but so may a formatter. Only the agent knows which.
    fn check_after_other_work(&mut self) {
        let before = self.session.file.clone();
        self.notice_file_change();
        let has_changed = before.digest() != self.session.file.digest();
        if self.session.leg.request.is_open() && has_changed && !self.session.has_ready_handover() {
            self.tell_agent(agent::change_not_taken(&self.destination()));
        }
    }

    /// At the end of a turn. If the reply has no valid handover, the agent may be reminded that one is wanted.
    pub(super) fn take_handover_from_reply(&mut self) {
        if !self.session.leg.request.is_open() || self.session.has_ready_handover() {
            return;
        }
        let is_commanded = self.session.leg.request.is_commanded();
        let reply = self.facts.host.last_reply(self.session).and_then(|reply| handover::within_reply(&reply));
        let reply = reply.filter(|text| is_commanded || self.is_new_handover(text));
        let has_tried = reply.is_some();
        let reminder = match reply.map(|text| self.accept(text, self.mark_now())) {
            Some(Ok(chars)) => return self.tell_user(user::valid_from_reply(chars)),
            Some(Err(faults)) if is_commanded || self.may_interrupt() => {
                agent::invalid(&faults, &Destination { as_reply: true, ..self.destination() })
            }
            None if is_commanded => agent::still_missing(&self.destination()),
            _ => return,
        };
        if self.session.leg.request.remind(has_tried) {
            self.hold_back(reminder);
        } else {
            self.session.leg.guard.spend_hold_back();
            self.tell_user(user::NONE_SAVED);
        }
    }

    /// Tells a handover from a text that only has such a title, and from an earlier handover that the agent quotes.
    fn is_new_handover(&self, text: &str) -> bool {
        let is_quoted = |other: &Session| {
            other.id != self.session.id
                && other.handover().is_some_and(|other| text.contains(other.content().text.trim()))
        };
        handover::has_most_sections(text) && !self.facts.store.handovers(&self.session.project).iter().any(is_quoted)
    }

    pub(super) fn mark_now(&self) -> TranscriptMark {
        TranscriptMark { at: self.facts.now, offset: self.facts.transcript.bytes(self.session) }
    }

    pub(super) fn accept_file(
        &mut self,
        text: Result<String, Fault>,
        written: TranscriptMark,
    ) -> Result<usize, Vec<Fault>> {
        let accepted = text.map_err(|fault| vec![fault]).and_then(|text| self.accept(text, written));
        accepted.inspect_err(|_| self.outdate(Cause::FileChanged))
    }

    /// Makes a valid text the session's ready handover, and returns its length in characters.
    fn accept(&mut self, text: String, written: TranscriptMark) -> Result<usize, Vec<Fault>> {
        let handover::Checked { goal, chars, first_step } = handover::check(&text, self.settings.max_chars)?;
        let worktree = super::folders::other_worktree_in_use(self.session, self.facts);
        let root = worktree.as_ref().unwrap_or(&self.session.project);
        let (files, head) = (self.listed_files(&text, root), self.facts.history.git_head(root));
        let Session { project, process, attempts, leg, .. } = &mut *self.session;
        let content = Content { text, goal, first_step, project: project.clone(), worktree, head, files, written };
        leg.handover = Some(Handover::accept(content, leg.handover.take(), process.as_ref()));
        leg.request.finish();
        attempts.stop(Obstacle::Rewritten);
        Ok(chars)
    }
}
