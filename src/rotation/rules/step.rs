//! One event while it is being applied, and the ways to answer it.

use crate::rotation::messages::frame::inert;
use crate::rotation::messages::signed;
use crate::rotation::{Effect, Facts, HostQuirks, Mode, Outcome, Save, Session, Settings, Verdict};
use crate::text::printable;

pub struct Step<'a> {
    pub(super) session: &'a mut Session,
    pub(super) facts: Facts<'a>,
    pub(super) settings: &'a Settings,
    pub(super) out: Outcome,
}

impl<'a> Step<'a> {
    pub fn new(session: &'a mut Session, facts: Facts<'a>, settings: &'a Settings) -> Self {
        Self { session, facts, settings, out: Outcome::default() }
    }

    pub(super) fn quirks(&self) -> HostQuirks {
        self.facts.host.quirks(self.session)
    }

    pub(super) fn in_plan_mode(&self) -> bool {
        self.facts.host.mode(self.session) == Mode::Plan
    }

    pub(super) fn tell_user(&mut self, line: impl AsRef<str>) {
        self.out.reply.tell_user(line.as_ref());
    }

    pub(super) fn tell_agent(&mut self, text: impl AsRef<str>) {
        self.out.reply.tell_agent(text.as_ref());
    }

    /// An answer is for the user, but a host may keep it in the conversation as a command's output.
    pub(super) fn answer(&mut self, text: impl AsRef<str>) {
        self.out.reply.verdict = Some(Verdict::Answer(inert(&printable(text.as_ref()))));
    }

    pub(super) fn deny(&mut self, reason: impl AsRef<str>) {
        self.out.reply.verdict = Some(Verdict::Deny(signed(reason.as_ref())));
    }

    pub(super) fn has_verdict(&self) -> bool {
        self.out.reply.verdict.is_some()
    }

    pub(super) fn save(&mut self, save: Save) {
        self.out.saves.push(save);
    }

    pub(super) fn effect(&mut self, effect: Effect) {
        self.out.effects.push(effect);
    }
}
