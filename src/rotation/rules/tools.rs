//! Tool calls: which are approved, denied or checked.

use super::Step;
use crate::rotation::messages::agent;
use crate::rotation::{Effect, Obstacle, Target, Tool, ToolKind, Verdict};

/// How many handovers the agent is shown when it loads the skill. Hosts cut long answers to a tool call.
const AGENT_LIST_LENGTH: usize = 10;

impl Step<'_> {
    pub fn before_tool(&mut self, tool: &Tool) {
        self.name_settings_faults();
        self.notice_file_change();
        if self.session.attempts.has_ordered_swap() {
            self.settle_swap(Obstacle::NotSwapped);
        }
        if tool.kind == ToolKind::OwnTool {
            self.measure_after_model_call();
            return;
        }
        let targets = self.targets(tool);
        let writes_only_handover = is_only_own_handover(&targets);
        if targets.contains(&Target::OthersHandover) {
            return self.deny(agent::not_your_handover(Some(&self.session.handover_path())));
        }
        if writes_only_handover && self.in_plan_mode() {
            let destination = self.request_handover();
            return self.deny(agent::no_file_in_plan_mode(&destination));
        }

        let size = self.measure_after_model_call();
        // A call beside the write is let through, and outdates the handover. A denial would say to end the turn.
        let does_more_work = !writes_only_handover
            && matches!(tool.kind, ToolKind::Write(_) | ToolKind::Work)
            && !self.session.attempts.is_swapping();
        if size.is_some_and(|size| self.guard_denies(size, does_more_work, targets.contains(&Target::Protected))) {
            return;
        }
        let own_write = tool.writes().iter().zip(&targets).find(|(_, target)| **target == Target::OwnHandover);
        if let Some((write, _)) = own_write {
            self.session.leg.request.open();
            self.effect(Effect::MakeFolder);
            if write.must_be_new {
                self.effect(Effect::MoveFileAside);
            }
        }
        if !writes_only_handover {
            self.outdate_by_tool(tool);
            self.give_notice(size);
        }
        if own_write.is_some() || tool.may_write_handover(&self.session.id) {
            self.session.leg.request.begin_write();
        }
        // No event follows a read.
        if tool.kind == ToolKind::ReadOnly {
            self.session.leg.request.move_past_prompt();
        }
    }

    pub fn permission(&mut self, tool: &Tool) {
        if self.writes_only_handover(tool) && !self.destination().as_reply {
            self.out.reply.verdict = Some(Verdict::Approve);
        }
    }

    pub fn after_tool(&mut self, tool: &Tool) {
        if tool.kind == ToolKind::OwnTool {
            return;
        }
        self.name_settings_faults();
        let wrote_handover = self.targets(tool).contains(&Target::OwnHandover);
        if !wrote_handover {
            // The call may have begun before the handover was written.
            self.outdate_by_tool(tool);
        }
        if tool.may_write_handover(&self.session.id) {
            self.session.leg.request.begin_write();
        }
        self.check_after_tool(wrote_handover);
        if tool.kind == ToolKind::Completion {
            self.session.autopilot.agent_declared_complete();
        }
        if tool.kind == ToolKind::OwnSkill {
            self.brief_on_skill();
        } else if !wrote_handover {
            let size = self.measure();
            self.give_notice(size);
        }
        self.session.leg.request.move_past_prompt();
    }

    pub fn subagent_tool(&mut self, tool: &Tool) {
        if tool.kind == ToolKind::OwnTool {
            return self.deny(agent::ONLY_MAIN_AGENT);
        }
        if self.targets(tool).contains(&Target::OthersHandover) {
            return self.deny(agent::not_your_handover(None));
        }
        // A subagent works on through a swap, and reports to the next leg.
        if self.session.attempts.is_swapping() {
            return;
        }
        self.outdate_by_tool(tool);
        if tool.kind != ToolKind::ReadOnly {
            self.session.leg.request.background_work_reported();
        }
    }

    /// An agent that has loaded the skill without a command still needs the handover's path, and the list.
    pub(super) fn brief_on_skill(&mut self) {
        if self.turn_ends_with_answer() {
            self.session.leg.request.agent_loaded_skill();
        }
        let (size, destination) = (self.measure(), self.request_handover());
        let choices = self.make_list(AGENT_LIST_LENGTH);
        self.tell_agent(agent::skill_loaded(
            size,
            &destination,
            &choices,
            self.facts.now,
            &self.facts.files.own_command(),
        ));
    }

    pub(super) fn writes_only_handover(&self, tool: &Tool) -> bool {
        is_only_own_handover(&self.targets(tool))
    }

    fn targets(&self, tool: &Tool) -> Vec<Target> {
        tool.writes().iter().map(|write| self.facts.files.target(self.session, &write.path)).collect()
    }
}

fn is_only_own_handover(targets: &[Target]) -> bool {
    !targets.is_empty() && targets.iter().all(|target| *target == Target::OwnHandover)
}
