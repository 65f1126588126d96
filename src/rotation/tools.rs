//! Tool calls: which are approved, denied or checked, and which outdate a handover.

use super::session::Writing;
use super::words::agent;
use super::{Cause, Effect, Mode, Origin, Step, Target, Tool, ToolKind};

/// How many handovers the agent is shown when it loads the skill. Hosts cut long tool feedback.
const AGENT_LIST_LENGTH: usize = 10;

impl Step<'_> {
    pub(super) fn before_tool(&mut self, tool: &Tool) {
        self.name_settings_faults();
        self.notice_file_change();
        let targets = self.targets(tool);
        let only_handover = is_only_own(&targets);
        if targets.contains(&Target::OthersHandover) {
            return self.deny(agent::not_your_handover(Some(&self.session.handover_path())));
        }
        if only_handover && self.facts.mode(self.session) == Mode::Plan {
            let place = self.request_handover();
            return self.deny(agent::no_file_in_plan_mode(&place));
        }

        let level = self.measure_after_model_call();
        let winds_up = only_handover || !matches!(tool.kind, ToolKind::Write(_) | ToolKind::Work);
        if level.is_some_and(|level| self.guard_denies(level, winds_up, targets.contains(&Target::Protected))) {
            return;
        }
        if let ToolKind::Write(writes) = &tool.kind
            && let Some((write, _)) = writes.iter().zip(&targets).find(|(_, target)| **target == Target::OwnHandover)
        {
            self.session.request.get_or_insert_default();
            self.out.effects.push(Effect::MakeFolder);
            self.out.effects.extend(write.must_be_new.then_some(Effect::MoveFileAside));
        }
        if !only_handover {
            self.outdate_by(tool);
            self.give_notice(level);
        }
        if targets.contains(&Target::OwnHandover) || tool.may_write_handover(&self.session.id) {
            self.session.writing = Some(Writing::Begun);
        }
        // A read raises no event after it.
        self.session.just_prompted &= tool.kind != ToolKind::Passive;
    }

    pub(super) fn permission(&mut self, tool: &Tool) {
        if is_only_own(&self.targets(tool)) && self.agent_writes_file() {
            self.out.reply.verdict = Some(super::Verdict::Approve);
        }
    }

    pub(super) fn after_tool(&mut self, tool: &Tool) {
        self.name_settings_faults();
        let wrote_handover = self.targets(tool).contains(&Target::OwnHandover);
        if !wrote_handover {
            // The call may have begun before the handover was written.
            self.outdate_by(tool);
        }
        if tool.may_write_handover(&self.session.id) {
            self.session.writing = Some(Writing::Begun);
        }
        self.check_after_tool(wrote_handover);
        if tool.kind == ToolKind::Completion && !self.session.completion_requested {
            self.session.objective = None;
        }
        if tool.kind == ToolKind::OwnSkill {
            self.brief_on_skill();
        } else if !wrote_handover {
            let level = self.measure();
            self.give_notice(level);
        }
        self.session.just_prompted = false;
    }

    /// Gives an agent that has the skill, but no command, the path and the list.
    pub(super) fn brief_on_skill(&mut self) {
        // Unprompted by the guard, the agent is taken to follow the user's words. Autopilot has no user to wait for.
        if (self.session.origin.is_none() || self.session.just_prompted)
            && self.facts.mode(self.session) != Mode::Autopilot
        {
            self.session.origin = Some(Origin::User);
        }
        let (level, place) = (self.measure(), self.request_handover());
        let choices = self.list(AGENT_LIST_LENGTH);
        self.tell_agent(agent::skill_loaded(level, &place, &choices, self.facts.now(), &self.facts.own_command()));
    }

    pub(super) fn subagent_tool(&mut self, tool: &Tool) {
        if self.targets(tool).contains(&Target::OthersHandover) {
            return self.deny(agent::not_your_handover(None));
        }
        self.session.guard.background_news |= self.session.handover.is_some() && tool.kind != ToolKind::Passive;
        self.outdate_by(tool);
    }

    fn outdate_by(&mut self, tool: &Tool) {
        if !matches!(tool.kind, ToolKind::Passive | ToolKind::Completion) {
            // An edit of the user's still counts, though this call is about to outdate it.
            if self.session.is_ready() {
                self.notice_file_change();
            }
            self.outdate(Cause::Tool(tool.name.clone()));
        }
    }

    fn targets(&self, tool: &Tool) -> Vec<Target> {
        match &tool.kind {
            ToolKind::Write(writes) => {
                writes.iter().map(|write| self.facts.target(self.session, &write.path)).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn is_only_own(targets: &[Target]) -> bool {
    !targets.is_empty() && targets.iter().all(|target| *target == Target::OwnHandover)
}
