//! Notices when a hook call that carries a part of a delivery is killed, times out or cannot save.
//!
//! A part that no entry took goes out with the next event. One that was taken may have arrived, so it is never sent
//! again: the user and the agent are told where to fetch the handover.

use crate::rotation::delivery::{preface, to_user};
use crate::rotation::events::has_room_for_part;
use crate::rotation::{Command, Event, Prompt, Record, Reply, Source};
use crate::store::{Receipt, Store};

/// Whether this change of the session starts a delivery, or takes a part of one.
pub fn delivers(before: Option<&Record>, after: &Record, event: &Event, reply: &Reply) -> bool {
    let parts_before = before.map_or(&[][..], |before| before.inbox.delivery_parts());
    let has_new_source =
        after.work.chain.previous.as_ref() != before.and_then(|before| before.work.chain.previous.as_ref());
    let resumes = matches!(event, Event::Prompt(Prompt::Command(Command::Resume { .. })));
    let has_text = !reply.agent.is_empty() || after.inbox.prompt_text().is_some();
    has_text && (resumes || has_new_source || after.inbox.delivery_parts() != parts_before)
}

/// Adds a warning to the reply if a part may be lost. The caller closes the receipts once the reply is printed.
pub fn report_loss(
    before: Option<&Record>,
    after: &Record,
    event: &Event,
    reply: &mut Reply,
    store: &Store,
) -> Vec<Receipt> {
    let ends_turn = matches!(event, Event::Stop { .. });
    // Tool events are too frequent to look for receipts.
    let is_due = ends_turn || (matches!(event, Event::Prompt(_)) && has_room_for_part(event, reply));
    let Some(source) = source(after).filter(|_| is_due) else { return Vec::new() };
    let abandoned = store.abandoned_receipts(&after.session().id);
    let has_parts = |session: &Record| !session.inbox.delivery_parts().is_empty();
    let never_taken = ends_turn && before.is_some_and(has_parts) && !has_parts(after);
    if never_taken || !abandoned.is_empty() {
        reply.tell_user(&to_user::interrupted(&source));
        if !ends_turn {
            reply.tell_agent(&preface::interrupted(&source));
        }
    }
    abandoned
}

/// The session whose handover this one has taken, which may be itself.
fn source(record: &Record) -> Option<Source> {
    let session = record.session();
    let has_taken_own = record.handover().and_then(|handover| handover.delivered_to()) == Some(&session.id);
    if has_taken_own { Some(session.source()) } else { record.work.chain.previous.clone() }
}
