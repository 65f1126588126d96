//! The `/rotate` commands that the user types.

use super::{Step, budget_warning, outlook};
use crate::rotation::messages::status::{self, Overview};
use crate::rotation::messages::{agent, steering, user};
use crate::rotation::state::handover::Handover;
use crate::rotation::{Cause, Command, Event, Facts, Outcome, Prompt, Session, Settings};

impl Step<'_> {
    pub fn while_disabled(mut self, event: &Event) -> Outcome {
        if let Event::Prompt(Prompt::Command(_)) = event {
            self.answer(user::disabled(self.settings));
        }
        self.out
    }

    pub(super) fn command(&mut self, command: &Command) {
        match command {
            Command::Write { focus } => {
                self.outdate_quietly(Cause::Prompt);
                self.receive_handover();
                let first_word = focus.split(|sign: char| !sign.is_alphanumeric()).next().unwrap_or_default();
                let then_continue = first_word.eq_ignore_ascii_case("continue");
                self.session.leg.request.command(then_continue);
                let (destination, size) = (self.request_handover(), self.measure());
                self.tell_agent(agent::write_now(size, &destination, focus));
            }
            Command::List => self.show_list(),
            Command::Resume { choice } => self.resume(choice),
            Command::Log { choice, all } => self.show_log(choice.as_deref(), *all),
            Command::Show { choice, full } => self.show_handover(choice.as_deref(), *full),
            Command::Release => {
                self.session.lifecycle.release();
                self.session.leg.request.withdraw_guards_request();
                self.answer(user::RELEASED);
            }
            Command::Drop => {
                let leg = &mut self.session.leg;
                leg.request.finish();
                let is_dropped = leg.handover.as_mut().is_some_and(Handover::drop_by_command);
                if is_dropped {
                    leg.guard.spend_hold_back();
                }
                self.answer(if is_dropped { user::DROPPED } else { user::NOTHING_TO_DROP });
            }
            Command::Status => {
                // A review could take the swap's own delivery for a prompt, and call the swap off.
                if !self.session.attempts.has_ordered_swap() {
                    self.review();
                }
                self.measure();
                self.answer(status_text(self.session, &overview(self.session, self.facts), self.facts, self.settings));
            }
            Command::Pin { rule } => self.pin(rule),
            Command::Unpin { choice } => self.unpin(choice),
            Command::Budget { size } => self.budget_command(size),
            Command::Off => self.turn_off(),
            Command::On => self.turn_on(),
            Command::Help => self.answer(steering::help(&Command::help())),
            Command::Unknown => {
                self.answer(format!("{} {}", steering::NO_SUCH_ACTION, steering::help(&Command::help())))
            }
        }
    }
}

pub fn status_text(session: &Session, overview: &Overview, facts: Facts, settings: &Settings) -> String {
    let outlook = session.budget.and_then(|budget| outlook(session, overview.tokens, budget, facts, settings));
    let warning = session.budget.and_then(|budget| budget_warning(session, budget, facts, settings));
    status::status(session, overview, outlook.as_ref(), warning.as_deref(), settings, facts.now)
}

/// What a status report shows besides the session's own state.
pub fn overview(session: &Session, facts: Facts) -> Overview {
    let tokens = facts.current_usage(session).map(|usage| usage.tokens);
    let why_blind = if tokens.is_none() { session.leg.meter.why_blind() } else { None };
    let problems = [why_blind.map(user::blind), facts.store.why_calls_fail(session).as_deref().map(user::calls_fail)];
    Overview { tokens, liveness: facts.liveness_of(session), problems: problems.into_iter().flatten().collect() }
}
