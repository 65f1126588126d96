//! What a session's host and transcript are.

use crate::host::{self, Host, TranscriptFormat};
use crate::rotation::{Session, SessionId};
use crate::sys::lines;

/// One event can end a leg and go on in the next.
pub type LegId = (SessionId, u32);

pub fn leg_id(session: &Session) -> LegId {
    (session.id.clone(), session.origin.number())
}

pub fn host_of(session: &Session) -> Option<&'static dyn Host> {
    host::named(&session.host)
}

pub fn format(session: &Session) -> &'static TranscriptFormat {
    host::named(&session.host).map_or(&TranscriptFormat::UNKNOWN, |host| host.transcript_format())
}

/// Names the model that last answered in a session. One name can stand for models with different windows.
pub fn model_of(session: &Session) -> Option<String> {
    let format = format(session);
    let name = lines::find_last(&session.transcript, format.usage_needles, format.model)?;
    Some(format!("{} {name} {}", session.host, session.limits.window.unwrap_or(0)))
}
