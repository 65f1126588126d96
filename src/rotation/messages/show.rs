//! One handover, as `/rotate show` and `rotate show` give it.

use super::{status, user};
use crate::rotation::state::handover::Handover;
use crate::rotation::{Millis, Session, SessionId};

/// The session that took the handover last, and the messages in which it got it.
pub fn delivery(handover: &Handover) -> Result<(&SessionId, &[String]), &'static str> {
    let taker =
        handover.delivered_to().ok_or("no context has taken this handover yet, so --full has nothing to add")?;
    let messages = handover.delivery().ok_or("an older rotate delivered this handover, and kept no copy for --full")?;
    Ok((taker, messages))
}

pub fn as_taken_by(taker: &SessionId) -> String {
    format!("as session {} got it", taker.short())
}

pub fn answer(source: &Session, full: bool, now: Millis) -> Result<String, String> {
    let handover = source.handover().ok_or_else(|| user::gone(&source.id))?;
    let (about, text) = match full {
        true => delivery(handover).map(|(taker, messages)| (as_taken_by(taker), messages.join("\n")))?,
        false => (status::handover(handover, now), handover.content().text.clone()),
    };
    Ok(format!("Handover {}, {about}:\n\n{}", source.handover_id().label(), text.trim_end()))
}

pub fn cannot_show(cause: &str) -> String {
    format!("Nothing to show: {cause}. To list this project's handovers, type /rotate resume.")
}
