//! The two ways in which any rule asks for a handover.

use super::prospect::Prospect;
use super::state::Switch;
use crate::rotation::base::{Effect, Step, Verdict, signed};
use crate::rotation::note::Destination;
use crate::rotation::work::Work;

/// Starts waiting for a handover, and returns where the agent is to put it.
pub fn request_handover(switch: &Switch, work: &mut Work, step: &mut Step) -> Destination {
    work.note.request.open();
    let destination = Prospect::of(switch, work, step.facts).destination();
    if !destination.as_reply {
        step.effects.push(Effect::MakeFolder);
    }
    destination
}

/// Keeps the turn going, with this as the agent's next instruction.
pub fn hold_back(work: &mut Work, reason: &str, step: &mut Step) {
    // Outside autopilot, an agent that ends its turn speaks to a waiting user.
    work.note.request.held_back(!step.facts.in_autopilot(&work.session));
    step.reply.verdict = Some(Verdict::HoldBack(signed(reason)));
}
