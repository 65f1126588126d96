//! Notices when a hook call that carries a part of a delivery is killed, times out or cannot save.
//!
//! A part that no entry took goes out with the next event. One that was taken may have arrived, so it is never sent
//! again: the user and the agent are told where to fetch the handover.

use crate::rotation::messages::{agent, user};
use crate::rotation::{Command, Event, Prompt, Reply, Session, SessionId, has_room_for_part};
use crate::store::{Receipt, Store};

/// Whether this change of the session starts a delivery, or takes a part of one.
pub fn delivers(before: Option<&Session>, after: &Session, event: &Event, reply: &Reply) -> bool {
    let parts_before = before.map_or(&[][..], |before| before.inbox.delivery_parts());
    let has_new_source =
        after.chain.previous_session.as_ref() != before.and_then(|before| before.chain.previous_session.as_ref());
    let resumes = matches!(event, Event::Prompt(Prompt::Command(Command::Resume { .. })));
    let has_text = !reply.agent.is_empty() || after.inbox.prompt_text().is_some();
    has_text && (resumes || has_new_source || after.inbox.delivery_parts() != parts_before)
}

/// Adds a warning to the reply if a part may be lost. The caller closes the receipts once the reply is printed.
pub fn report_loss(
    before: Option<&Session>,
    after: &Session,
    event: &Event,
    reply: &mut Reply,
    store: &Store,
) -> Vec<Receipt> {
    let ends_turn = matches!(event, Event::Stop { .. });
    // Tool events are too frequent to look for receipts.
    let is_due = ends_turn || (matches!(event, Event::Prompt(_)) && has_room_for_part(event, reply));
    let (true, Some(source)) = (is_due, source(after)) else { return Vec::new() };
    let abandoned = store.abandoned_receipts(&after.id);
    let has_parts = |session: &Session| !session.inbox.delivery_parts().is_empty();
    let never_taken = ends_turn && before.is_some_and(has_parts) && !has_parts(after);
    if never_taken || !abandoned.is_empty() {
        reply.tell_user(&user::interrupted(source));
        if !ends_turn {
            reply.tell_agent(&agent::interrupted(source));
        }
    }
    abandoned
}

/// The session whose handover this one has taken, which may be itself.
fn source(session: &Session) -> Option<&SessionId> {
    let taker_of_own = session.handover().and_then(|handover| handover.delivered_to());
    taker_of_own.filter(|taker| **taker == session.id).or(session.chain.previous_session.as_ref())
}
