//! `/rotate resume`: the list of what can be resumed, and the user's choice from it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use super::freshness::take_late_edit;
use super::{Step, reviewed};
use crate::rotation::id::IdError;
use crate::rotation::messages::list::{self, Choices};
use crate::rotation::messages::{import, user};
use crate::rotation::{Cause, Effect, Save, Session, SessionId, StoreFacts, find_by_prefix, find_handover, row_number};

const LIST_LENGTH: usize = 20;

/// The sessions whose handover can be resumed in a project, newest handover first. That includes those from before the
/// project's folder was moved.
pub fn resumable(project: &Path, project_mark: Option<&str>, store: &dyn StoreFacts) -> Vec<Session> {
    let was_left_behind = |session: &Session| session.handover().is_some() && session.worked_in(project_mark);
    let recent = store.recent_sessions(project).into_iter().map(|(session, _)| session);
    let mut sessions: Vec<_> = store.handovers(project).into_iter().chain(recent.filter(was_left_behind)).collect();
    sessions.sort_by_key(|session| Reverse(session.handover().map(|handover| handover.content().written.at)));
    sessions.dedup_by(|one, other| one.id == other.id);
    sessions
}

/// The newest of the resumable handovers that was written in this worktree, since another has another task. If there is
/// none, the newest of all.
pub fn default_handover(resumable: Vec<Session>, project: &Path) -> Option<Session> {
    let own = resumable.iter().position(|session| session.has_handover_of(project));
    resumable.into_iter().nth(own.unwrap_or(0))
}

/// The id of the resumable handover that `choice` names.
pub(super) fn find_among(resumable: &[Session], choice: &str) -> Result<SessionId, IdError> {
    let ids: Vec<_> = resumable.iter().map(|session| session.id.clone()).collect();
    find_handover(&ids, choice, |id| Some(resumable.iter().find(|session| session.id == *id)?.leg.origin.number()))
}

impl Step<'_> {
    pub(super) fn show_list(&mut self) {
        let choices = self.make_list(LIST_LENGTH);
        self.answer_about_handovers(list::resume_list(&choices, self.facts.now));
    }

    /// This project's newest handovers, and its sessions that left none. Their numbers hold until the next list.
    pub(super) fn make_list(&mut self, length: usize) -> Choices {
        self.review();
        let sessions = self.resumable();
        let older = sessions.len().saturating_sub(length);
        let up_to_date = |session: Session| match session.id == self.session.id {
            true => self.session.clone(),
            false => reviewed(session, self.facts, self.settings),
        };
        let sessions: Vec<_> = sessions.into_iter().take(length).map(up_to_date).collect();
        let offers = self.recovery_offers();
        let ids = sessions.iter().map(|session| session.id.clone());
        self.session.last_list = ids.chain(offers.iter().map(|offer| offer.id.of_reconstruction())).collect();
        Choices { sessions, offers, older }
    }

    pub(super) fn resume(&mut self, choice: &str) {
        let mut source = match self.choose(choice) {
            Ok(source) => source,
            Err(cause) => return self.answer_about_handovers(user::cannot_resume(&cause)),
        };
        if let Some(news) = take_late_edit(&mut source, self.facts, self.settings) {
            self.tell_user(news);
        }
        self.session.leg.request.close();
        let known_pins = self.session.chain.pins.all().len();
        self.deliver(&mut source, true);
        self.show_pins_from_file(known_pins);
        if source.id == self.session.id {
            self.session.leg.handover = source.leg.handover;
            self.outdate_quietly(Cause::Prompt);
        } else {
            self.outdate(Cause::Prompt);
            self.save(Save::Session(Box::new(source)));
            self.effect(Effect::Prune);
        }
    }

    /// Also names the handovers that this version cannot read, since the user may be looking for one of them.
    fn answer_about_handovers(&mut self, answer: String) {
        match list::from_newer_version(&self.facts.store.handovers_of_newer_version(&self.session.project)) {
            Some(line) => self.answer(format!("{answer}\n{line}")),
            None => self.answer(answer),
        }
    }

    pub(super) fn resumable(&self) -> Vec<Session> {
        let mut sessions = resumable(&self.session.project, self.session.project_mark.as_deref(), self.facts.store);
        if let Some(ended) = self.just_ended_leg() {
            sessions.retain(|session| session.id != self.session.id);
            sessions.insert(0, ended.clone());
        }
        sessions
    }

    /// A lone word that could be a number or an id is never a file, so none in a repository can take its place.
    fn choose(&mut self, typed: &str) -> Result<Session, String> {
        let first_word = typed.split_whitespace().next().unwrap_or_default();
        let may_be_id = SessionId::try_from(first_word.to_owned()).is_ok();
        if may_be_id && first_word == typed {
            return self.choose_stored(typed);
        }
        match self.find_file(typed) {
            Ok(file) => self.import(&file),
            Err(file) if may_be_id => {
                self.choose_stored(first_word).map_err(|cause| format!("{}, and {cause}", import::missing(&file)))
            }
            Err(file) => Err(import::missing(&file)),
        }
    }

    pub(super) fn choose_stored(&mut self, choice: &str) -> Result<Session, String> {
        let id = match row_number(choice) {
            Some(number) => self.id_in_row(number).ok_or(user::no_number(number))?,
            None => self.id_starting_with(choice).map_err(|error| error.to_string())?,
        };
        let to_rebuild = id.original().filter(|original| self.offered_ids(&original.to_string()).contains(original));
        if let Some(rebuilt) = to_rebuild.and_then(|id| self.reconstruct(&id)) {
            return rebuilt.map_err(|error| error.to_string());
        }
        let source = if id == self.session.id {
            self.review();
            Some(self.session.clone())
        } else {
            self.reviewed_session(&id)
        };
        source.filter(|source| source.handover().is_some()).ok_or_else(|| user::gone(&id))
    }

    /// Of the list that was last shown, or else of the one that would be.
    fn id_in_row(&self, number: usize) -> Option<SessionId> {
        let mut rows = self.session.last_list.clone();
        if rows.is_empty() {
            rows.extend(self.resumable().into_iter().map(|session| session.id));
            rows.extend(self.recovery_offers().iter().map(|offer| offer.id.of_reconstruction()));
        }
        rows.into_iter().nth(number.checked_sub(1)?)
    }

    fn id_starting_with(&self, prefix: &str) -> Result<SessionId, IdError> {
        let (resumable, offered) = (self.resumable(), self.offered_ids(prefix));
        let sessions = BTreeSet::from_iter(resumable.iter().map(|session| session.id.session()).chain(offered.clone()));
        match find_by_prefix(sessions, prefix) {
            // A rebuilt handover also has what the session did after its last one.
            Ok(id) if offered.contains(&id) => Ok(id.of_reconstruction()),
            Err(error @ IdError::Ambiguous(..)) => Err(error),
            _ => find_among(&resumable, prefix),
        }
    }
}
