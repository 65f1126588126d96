//! `/rotate show`: a handover for the user to read. It does not count as delivered.

use super::{Step, default_handover, resumable, reviewed};
use crate::rotation::messages::{list, show};
use crate::rotation::{Session, SessionId, find_handover, row_number};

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
        let sessions = resumable(&self.session.project, self.session.project_mark.as_deref(), self.facts.store);
        let ids: Vec<_> = sessions.iter().map(|session| session.id.clone()).collect();
        let current_leg = |id: &SessionId| Some(self.facts.store.session(id)?.leg.origin.number());
        let id = match choice {
            Some(choice) if row_number(choice).is_some() => return None,
            Some(choice) => find_handover(&ids, choice, current_leg).ok()?,
            None => return default_handover(sessions, &self.session.project),
        };
        sessions.into_iter().find(|session| session.id == id)
    }
}
