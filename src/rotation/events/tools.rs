//! Tool calls: which are approved, denied or checked.

use super::{lifecycle, rotating};
use crate::rotation::base::{Effect, Obstacle, Step, Target, Tool, ToolKind, Verdict};
use crate::rotation::commands::answers;
use crate::rotation::guard::{denial, notice};
use crate::rotation::note::to_agent;
use crate::rotation::records::{Record, Records};
use crate::rotation::switch::{review, written};
use crate::rotation::takeover::list;

/// How many handovers the agent is shown when it loads the skill. Hosts cut long answers to a tool call.
const AGENT_LIST_LENGTH: usize = 10;

pub fn before(record: &mut Record, tool: &Tool, records: &mut Records, step: &mut Step) {
    let facts = step.facts;
    lifecycle::name_settings_faults(&mut record.work.session, step);
    review::look_at_file(&mut record.switch, &mut record.work, facts).tell_user(step);
    if record.switch.attempts.has_ordered_swap() {
        rotating::settle_swap(record, Obstacle::NotSwapped, records, step);
    }
    if tool.kind == ToolKind::OwnTool {
        record.watch().measure_after_model_call(step);
        return;
    }
    let targets = tool.targets(record.session(), facts);
    let writes_only_handover = Target::are_only_own_handover(&targets);
    if targets.contains(&Target::OthersHandover) {
        return step.deny(to_agent::not_your_handover(Some(&record.session().handover_path())));
    }
    if writes_only_handover && facts.in_plan_mode(record.session()) {
        let destination = record.request_handover(step);
        return step.deny(to_agent::no_file_in_plan_mode(&destination));
    }

    let size = record.watch().measure_after_model_call(step);
    // A call beside the write is let through, and outdates the handover. A denial would say to end the turn.
    let does_more_work = !writes_only_handover
        && matches!(tool.kind, ToolKind::Write(_) | ToolKind::Work)
        && !record.switch.attempts.is_swapping();
    let changes_rotate = targets.contains(&Target::Protected);
    if size.is_some_and(|size| denial::denies(&mut record.watch(), size, does_more_work, changes_rotate, step)) {
        return;
    }
    let own_write = tool.writes().iter().zip(&targets).find(|(_, target)| **target == Target::OwnHandover);
    if let Some((write, _)) = own_write {
        record.work.note.request.open();
        step.effects.push(Effect::MakeFolder);
        if write.must_be_new {
            step.effects.push(Effect::MoveFileAside);
        }
    }
    if !writes_only_handover {
        review::outdate_by_tool(&mut record.switch, &mut record.work, tool, step);
        notice::give(&mut record.watch(), size, step);
    }
    if own_write.is_some() || tool.may_write_handover(&record.session().id) {
        record.work.note.request.begin_write();
    }
    // No event follows a read.
    if tool.kind == ToolKind::ReadOnly {
        record.work.note.request.move_past_prompt();
    }
}

pub fn permission(record: &Record, tool: &Tool, step: &mut Step) {
    if tool.writes_only_handover(record.session(), step.facts) && !record.prospect(step.facts).destination().as_reply {
        step.reply.verdict = Some(Verdict::Approve);
    }
}

pub fn after(record: &mut Record, tool: &Tool, records: &Records, step: &mut Step) {
    if tool.kind == ToolKind::OwnTool {
        return;
    }
    lifecycle::name_settings_faults(&mut record.work.session, step);
    let wrote_handover = tool.targets(record.session(), step.facts).contains(&Target::OwnHandover);
    if !wrote_handover {
        // The call may have begun before the handover was written.
        review::outdate_by_tool(&mut record.switch, &mut record.work, tool, step);
    }
    if tool.may_write_handover(&record.session().id) {
        record.work.note.request.begin_write();
    }
    written::check_after_tool(&mut record.switch, &mut record.work, wrote_handover, step);
    if tool.kind == ToolKind::Completion {
        record.switch.autopilot.agent_declared_complete();
    }
    if tool.kind == ToolKind::OwnSkill {
        brief_on_skill(record, records, step);
    } else if !wrote_handover {
        let size = record.watch().measure(step);
        notice::give(&mut record.watch(), size, step);
    }
    record.work.note.request.move_past_prompt();
}

pub fn of_subagent(record: &mut Record, tool: &Tool, step: &mut Step) {
    if tool.kind == ToolKind::OwnTool {
        return step.deny(to_agent::ONLY_MAIN_AGENT);
    }
    if tool.targets(record.session(), step.facts).contains(&Target::OthersHandover) {
        return step.deny(to_agent::not_your_handover(None));
    }
    // A subagent works on through a swap, and reports to the next leg.
    if record.switch.attempts.is_swapping() {
        return;
    }
    review::outdate_by_tool(&mut record.switch, &mut record.work, tool, step);
    if tool.kind != ToolKind::ReadOnly {
        record.work.note.request.background_work_reported();
    }
}

/// An agent that has loaded the skill without a command still needs the handover's path, and the list.
pub fn brief_on_skill(record: &mut Record, records: &Records, step: &mut Step) {
    let facts = step.facts;
    if !facts.in_autopilot(record.session()) {
        record.work.note.request.agent_loaded_skill();
    }
    let size = record.watch().measure(step);
    let destination = record.request_handover(step);
    let choices = list::make(record, AGENT_LIST_LENGTH, records, step);
    step.tell_agent(answers::skill_loaded(size, &destination, &choices, facts.now, &facts.files.own_command()));
}
