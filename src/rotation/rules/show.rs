//! `/rotate show`: a handover for the user to read. It does not count as delivered.

use super::resume::find_among;
use super::{Step, default_handover, reviewed};
use crate::rotation::messages::{list, show};
use crate::rotation::{Session, row_number};

impl Step<'_> {
    pub(super) fn show_handover(&mut self, choice: Option<&str>, full: bool) {
        let source = match (self.stored_handover(choice), choice) {
            (Some(source), _) => Ok(reviewed(source, self.facts, self.settings)),
            // A row of the last list, or what `/rotate resume` would rebuild.
            (None, Some(choice)) => self.choose_stored(choice),
            (None, None) => return self.answer(list::NO_HANDOVERS),
        };
        let answer = source.and_then(|source| show::answer(&source, full, self.facts.now));
        self.answer(answer.unwrap_or_else(|cause| show::cannot_show(&cause)));
    }

    /// The project's handover with this id, or by default its newest.
    fn stored_handover(&self, choice: Option<&str>) -> Option<Session> {
        let sessions = self.resumable();
        let id = match choice {
            Some(choice) if row_number(choice).is_some() => return None,
            Some(choice) => find_among(&sessions, choice).ok()?,
            None => return default_handover(sessions, &self.session.project),
        };
        sessions.into_iter().find(|session| session.id == id)
    }
}
