//! One event while it is being applied: the facts, and the ways to answer. It holds no state and no rule.

use super::facts::Facts;
use super::inert::inert;
use super::reply::{Effect, Reply, Save, Verdict, signed};
use crate::text::printable;

pub struct Step<'a> {
    pub facts: Facts<'a>,
    pub reply: Reply,
    pub saves: Vec<Save>,
    pub effects: Vec<Effect>,
}

impl<'a> Step<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        Self { facts, reply: Reply::default(), saves: Vec::new(), effects: Vec::new() }
    }

    pub fn tell_user(&mut self, line: impl AsRef<str>) {
        self.reply.tell_user(line.as_ref());
    }

    pub fn tell_agent(&mut self, text: impl AsRef<str>) {
        self.reply.tell_agent(text.as_ref());
    }

    /// An answer is for the user, but a host may keep it in the conversation as a command's output.
    pub fn answer(&mut self, text: impl AsRef<str>) {
        self.reply.verdict = Some(Verdict::Answer(inert(&printable(text.as_ref()))));
    }

    pub fn deny(&mut self, reason: impl AsRef<str>) {
        self.reply.verdict = Some(Verdict::Deny(signed(reason.as_ref())));
    }

    pub fn has_verdict(&self) -> bool {
        self.reply.verdict.is_some()
    }
}
