//! When rotate clears or swaps by itself. `state/attempt.rs` has the course of an attempt once it has started.
//!
//! A swap is considered when a valid handover is written, and a clear once for each ready handover, at the end of the
//! turn. [`plan`] decides from who asked for the handover whether either is wanted, and [`Step::obstacle`] says what
//! can stand in its way. `method.rs` chooses the method.

use super::Step;
use crate::handover::secrets::redact;
use crate::handover::{self, FirstStep};
use crate::rotation::messages::{clearing, user};
use crate::rotation::state::attempt::{Attempt, AttemptStage};
use crate::rotation::state::handover::{Content, Handover};
use crate::rotation::state::request::AskedBy;
use crate::rotation::{
    AfterClear, ClearerReport, Effect, HostProcess, Method, Millis, Obstacle, Order, Save, Session, Verdict,
};
use crate::text::unix_line_ends;

/// A closing reply with more characters than this counts as an answer for the user.
const LONGEST_SIGN_OFF: usize = 300;

fn is_answer(closing_reply: &str) -> bool {
    closing_reply.chars().count() > LONGEST_SIGN_OFF
}

struct Situation {
    /// `None` if `auto_clear` is off, or the host and the terminal offer no method.
    method: Option<Method>,
    /// `None` if the agent wrote the handover unasked.
    asked_by: Option<AskedBy>,
    after_clear: AfterClear,
    /// Step 1 is `Done` or `Ask the user`.
    nothing_to_do: bool,
    plan_mode: bool,
    /// The user has typed `/rotate release`.
    released: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    Clear(Method, AfterClear),
    /// Clear once this subagent or background shell has ended, if it does so within `clear_patience` (60 s).
    WaitFor(Obstacle, Method, AfterClear),
    /// A clear is wanted, but cannot happen. It is recorded as an attempt that was stopped at once.
    GiveUp(Obstacle, Method, AfterClear),
    /// No clear is wanted. The user is told that they can type `/clear`.
    LeaveToUser,
}

/// `obstacle` is asked only if a clear is wanted, since finding out takes time.
fn plan(situation: &Situation, obstacle: impl FnOnce(Method) -> Option<Obstacle>) -> Plan {
    let (Some(method), Some(asked_by)) = (situation.method, situation.asked_by) else { return Plan::LeaveToUser };
    let after_clear = match asked_by {
        _ if situation.plan_mode || situation.released => return Plan::LeaveToUser,
        // The agent had already given its answer when rotate asked. A clear would wipe that before the user has read
        // it.
        AskedBy::HoldBack => return Plan::LeaveToUser,
        // Here too, the agent's last message is an answer or a question for the user.
        AskedBy::Guard if situation.nothing_to_do => return Plan::LeaveToUser,
        // `/rotate write`, or the same in the user's own words.
        AskedBy::User => AfterClear::Wait,
        // The guard's notice in any band, or `/rotate write continue`.
        AskedBy::Guard | AskedBy::UserToContinue => situation.after_clear,
    };
    match obstacle(method) {
        None => Plan::Clear(method, after_clear),
        Some(work) if work.ends_by_itself() => Plan::WaitFor(work, method, after_clear),
        Some(obstacle) => Plan::GiveUp(obstacle, method, after_clear),
    }
}

impl Plan {
    /// Whether the clear can be counted on. A shell is waited for too, but it may be a server and never end.
    pub fn leads_to_clear(&self) -> bool {
        matches!(self, Self::Clear(..) | Self::WaitFor(Obstacle::Subagent, ..))
    }
}

impl Step<'_> {
    pub(super) fn consider_clear(&mut self) {
        if !self.session.leg.handover.as_mut().is_some_and(Handover::consider_clear) {
            return;
        }
        self.record_carry_over();
        // The transcript may have been behind at the write, and a handover given as a reply has had no write.
        self.adopt_pins();
        self.keep_words_with_handover();
        let closing_reply = self.closing_reply();
        let plan = match self.plan_clear_with_handover(false) {
            Plan::Clear(method, after_clear) | Plan::WaitFor(_, method, after_clear)
                if closing_reply.as_deref().is_some_and(is_answer) =>
            {
                self.keep_answer_on_screen();
                Plan::GiveUp(Obstacle::UnreadAnswer, method, after_clear)
            }
            plan => plan,
        };
        let is_clearing = matches!(plan, Plan::Clear(..) | Plan::WaitFor(..));
        let closing_reply = if is_clearing { closing_reply.as_deref().map(redact) } else { None };
        let surviving = self.facts.clearing.background_work(self.session).surviving;
        let Some(handover) = &mut self.session.leg.handover else { return };
        handover.carry_over_mut().surviving = surviving.iter().map(|work| work.clipped(200)).collect();
        handover.carry_over_mut().closing_reply = closing_reply;

        let (now, patience) = (self.facts.now, self.settings.clear_patience);
        let (method, after_clear, for_work) = match plan {
            Plan::Clear(method, after_clear) => (method, after_clear, None),
            Plan::WaitFor(work, method, after_clear) => (method, after_clear, Some(work)),
            Plan::GiveUp(obstacle, method, after_clear) => {
                self.session.attempts.start(method, after_clear, None, now, patience);
                self.session.attempts.stop(obstacle);
                return self.restart_autopilot();
            }
            Plan::LeaveToUser => {
                if handover.content().first_step != FirstStep::Work {
                    self.session.leg.request.agent_has_answered();
                }
                return self.tell_user(user::OFFER_CLEAR);
            }
        };
        if for_work.is_none() && self.has_goals() && self.session.autopilot.objective().is_some() {
            self.tell_user(clearing::IF_GOAL_ALLOWS);
        } else {
            self.tell_user(clearing::starting(for_work.as_ref(), patience));
        }
        self.session.attempts.start(method, after_clear, for_work, now, patience);
        if method != Method::Native {
            self.effect(Effect::StartJob(now));
        }
    }

    /// For a turn that ends again while a clear waits: something has kept it going, but the agent has only talked.
    pub(super) fn renew_waiting_clear(&mut self) {
        if !self.session.attempts.is_clear_waiting() {
            return;
        }
        self.session.attempts.wait_until(self.facts.now + self.settings.clear_patience);
        let Some(reply) = self.closing_reply() else { return };
        if is_answer(&reply) {
            self.keep_answer_on_screen();
            self.session.attempts.stop(Obstacle::UnreadAnswer);
            self.restart_autopilot();
        } else if let Some(handover) = &mut self.session.leg.handover {
            handover.carry_over_mut().closing_reply = Some(redact(&reply));
        }
    }

    /// Whether this event's prompt only passes on what another Stop hook has said, while a clear is due.
    pub(super) fn stop_hook_delays_clear(&self) -> bool {
        let is_clear_due = self.session.attempts.is_clear_waiting() || self.session.leg.request.is_clear_postponed();
        is_clear_due && self.facts.transcript.is_stop_hooks_prompt(self.session)
    }

    pub(super) fn has_just_answered(&self) -> bool {
        self.closing_reply().as_deref().is_some_and(is_answer)
    }

    /// Autopilot is started again instead, since nobody may be there to read the answer and go on.
    fn keep_answer_on_screen(&mut self) {
        if self.turn_ends_with_answer() {
            self.session.leg.request.agent_has_answered();
        }
    }

    /// What the agent said as it ended its turn. A handover in it is left out, and so are a few words around that.
    fn closing_reply(&self) -> Option<String> {
        let reply = self.facts.host.last_reply(self.session)?;
        match handover::within_reply(&reply).filter(|text| handover::has_most_sections(text)) {
            Some(handover) => Some(unix_line_ends(&reply).replace(&handover, "")).filter(|rest| is_answer(rest)),
            None => Some(reply.trim().to_owned()).filter(|reply| !reply.is_empty()),
        }
    }

    /// The plan for the handover that is there. If the chain has run away, no clear follows until the user types.
    pub(super) fn plan_clear_with_handover(&mut self, turn_goes_on: bool) -> Plan {
        let handover = self.session.handover().map(Handover::content);
        let plan = self.plan_clear(self.session.leg.request.asked_by(), handover, turn_goes_on);
        if let Plan::GiveUp(obstacle, ..) = &plan {
            self.session.chain.streak.note_obstacle(obstacle);
        }
        plan
    }

    /// `handover` is `None` for one that is still to be written.
    pub(super) fn plan_clear(&self, asked_by: Option<AskedBy>, handover: Option<&Content>, turn_goes_on: bool) -> Plan {
        let situation = Situation {
            method: asked_by.and_then(|asked_by| self.method(asked_by, turn_goes_on)),
            asked_by,
            // Where nobody attends, nobody would end the wait.
            after_clear: if self.session.attendance.may_wait() {
                self.settings.after_clear
            } else {
                AfterClear::Continue
            },
            nothing_to_do: handover.is_some_and(|content| content.first_step != FirstStep::Work),
            plan_mode: self.in_plan_mode(),
            released: self.session.lifecycle.is_released(),
        };
        plan(&situation, |method| self.obstacle(method, asked_by.is_some_and(AskedBy::is_user), handover))
    }

    fn obstacle(&self, method: Method, user_asked: bool, handover: Option<&Content>) -> Option<Obstacle> {
        // The same handover twice in a row, or `max_rotations` without a prompt of the user's.
        let text = handover.map(|content| content.text.as_str());
        let runaway = if user_asked {
            None
        } else {
            self.session.chain.streak.obstacle(method, text, self.settings.max_rotations)
        };
        // A swap keeps the draft, the objective and all running work.
        if method == Method::InPlace {
            return runaway;
        }
        // The turn is still running, so only what will outlast it counts here: a draft, copy mode and the like.
        let will_last =
            |found: &Obstacle| !found.ends_by_itself() && !matches!(found, Obstacle::UnknownScreen | Obstacle::Dialog);
        let in_pane = || self.facts.clearing.pane_obstacle(self.session).filter(will_last);
        let running_work = || {
            let work = self.facts.clearing.background_work(self.session);
            work.has_shells_that_clear_kills
                .then_some(Obstacle::BackgroundShell)
                .or(work.has_subagents.then_some(Obstacle::Subagent))
        };
        runaway
            // An objective that the clear would lose, or a respawned autopilot that would stop at a dialog.
            .or_else(|| self.autopilot_obstacle(method))
            .or_else(|| self.is_behind_other_session().then_some(Obstacle::OtherSession))
            .or_else(|| if method == Method::Native { None } else { in_pane() })
            .or_else(running_work)
    }

    /// After `/new` a session lives on behind the new one, and a clear would hit that one instead.
    fn is_behind_other_session(&self) -> bool {
        self.facts.store.foreground(self.session).is_some_and(|front| front.session != self.session.id)
    }

    /// Answers a clearer's report. Until the clear is sent, anything that outdates the handover stops the attempt, and
    /// so does any command of the user's.
    pub fn advance_attempt(&mut self, job: Option<&(Millis, HostProcess)>, report: &ClearerReport) {
        // The mod reports at the end of each turn. If a swap is still under way then, the user has pressed Esc.
        self.settle_swap(Obstacle::UserActivity);
        if !self.session.attempts.admit_clearer(job) {
            return;
        }
        if self.session.attempts.latest().is_some_and(Attempt::is_open) {
            self.review();
        }
        let stage = self.session.attempts.latest().map(|attempt| attempt.stage.clone());
        match stage {
            Some(AttemptStage::Waiting { .. }) if self.is_behind_other_session() => {
                self.session.attempts.stop(Obstacle::OtherSession);
            }
            Some(AttemptStage::Delivered { .. }) if !self.successor_needs_prompt() => return,
            _ => {}
        }
        let objective = self.session.handover().and_then(|handover| handover.carry_over().objective.clone());
        let order = self.session.attempts.advance(report, self.facts.now, objective);
        if stage == Some(AttemptStage::Clearing) && order == Some(Order::GoAhead) {
            self.prepare_for_clear(report);
        }
        self.out.reply.verdict = order.map(Verdict::Order);
        // A job can only flash its line in tmux's status line, so the next hook call says it again.
        self.report_failed_attempt(job.is_none());
    }

    fn prepare_for_clear(&mut self, report: &ClearerReport) {
        // The user can add a schedule without raising a hook.
        self.record_carry_over();
        // A respawned host is a new process, so nothing else would link its session to this one.
        if let ClearerReport::AboutToRespawn(id) = report {
            let mut successor =
                Session::new(id.clone(), &self.session.host, self.session.project.clone(), Default::default());
            successor.lifecycle.open();
            successor.inbox.expect_from(self.session.id.clone());
            self.save(Save::Session(Box::new(successor)));
        }
    }

    fn successor_needs_prompt(&self) -> bool {
        let successor = self.session.handover().and_then(|handover| self.facts.store.session(handover.delivered_to()?));
        successor
            .is_some_and(|successor| successor.chain.streak.expects_own_prompt() && !successor.lifecycle.has_ended())
    }
}

#[cfg(test)]
mod tests {
    use AfterClear::*;
    use AskedBy::*;
    use Method::Keys;
    use Obstacle::*;

    use super::*;

    #[test]
    fn who_asked_decides_what_follows() {
        let (go_on, wait) = (Plan::Clear(Keys, Continue), Plan::Clear(Keys, Wait));
        for (asked_by, flags, obstacle, expected) in [
            (Some(Guard), "", None, &go_on),
            (Some(UserToContinue), "", None, &go_on),
            (Some(UserToContinue), "done", None, &go_on),
            (Some(User), "", None, &wait),
            (Some(User), "done", None, &wait),
            (Some(Guard), "wait", None, &wait),
            (Some(UserToContinue), "wait", None, &wait),
            (Some(Guard), "done", None, &Plan::LeaveToUser),
            (Some(Guard), "done wait", None, &Plan::LeaveToUser),
            (Some(HoldBack), "", None, &Plan::LeaveToUser),
            (Some(HoldBack), "wait", None, &Plan::LeaveToUser),
            (Some(User), "plan", None, &Plan::LeaveToUser),
            (Some(UserToContinue), "released", None, &Plan::LeaveToUser),
            (Some(Guard), "no-method", None, &Plan::LeaveToUser),
            (None, "", None, &Plan::LeaveToUser),
            (Some(Guard), "", Some(Subagent), &Plan::WaitFor(Subagent, Keys, Continue)),
            (Some(User), "", Some(BackgroundShell), &Plan::WaitFor(BackgroundShell, Keys, Wait)),
            (Some(Guard), "", Some(SameHandover), &Plan::GiveUp(SameHandover, Keys, Continue)),
            (Some(User), "", Some(Draft), &Plan::GiveUp(Draft, Keys, Wait)),
            (Some(HoldBack), "", Some(Subagent), &Plan::LeaveToUser),
        ] {
            let situation = Situation {
                method: (!flags.contains("no-method")).then_some(Keys),
                asked_by,
                after_clear: if flags.contains("wait") { AfterClear::Wait } else { AfterClear::Continue },
                nothing_to_do: flags.contains("done"),
                plan_mode: flags.contains("plan"),
                released: flags.contains("released"),
            };
            assert_eq!(&plan(&situation, |_| obstacle), expected, "{asked_by:?} {flags}");
        }
    }
}
