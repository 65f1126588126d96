//! The `/rotate` commands that the user types.

use super::session::Request;
use super::words::{agent, report, user};
use super::{Cause, Choices, Command, Listing, Origin, Status, Step};

/// How many handovers a list shows.
const LIST_LENGTH: usize = 20;

impl Step<'_> {
    pub(super) fn command(&mut self, command: &Command) {
        match command {
            Command::Write { focus } => {
                self.outdate_quietly(Cause::Prompt);
                self.receive();
                let (place, level) = (self.request_handover(), self.measure());
                self.session.request = Some(Request { by_user: true, reminders: 0 });
                let continues = focus.get(..8).is_some_and(|word| word.eq_ignore_ascii_case("continue"));
                self.session.origin = Some(if continues { Origin::UserToContinue } else { Origin::User });
                self.tell_agent(agent::write_now(level, &place, focus));
            }
            Command::List => {
                let choices = self.list(LIST_LENGTH);
                self.answer_about_handovers(report::resume_list(&choices, self.facts.now()));
            }
            Command::Resume { choice } => self.resume(choice),
            Command::Release => {
                self.session.guard.released = true;
                self.answer(user::RELEASED);
            }
            Command::Drop => {
                let waiting = self.session.handover.as_mut().filter(|handover| handover.delivered_to.is_none());
                let dropped = waiting.map(|handover| handover.dropped = true).is_some();
                (self.session.request, self.session.writing) = (None, None);
                self.session.guard.rewrite_due = false;
                self.session.guard.held_back |= dropped;
                self.answer(if dropped { user::DROPPED } else { user::NOTHING_TO_DROP });
            }
            Command::Status => {
                self.review();
                self.measure();
                self.answer(report::status(&Status::of(self.session, self.facts), self.facts.now()));
            }
            Command::Pin { rule } => self.pin(rule),
            Command::Unpin { choice } => self.unpin(choice),
            Command::Unknown => self.answer(user::USAGE),
        }
    }

    /// Also names the handovers that this version cannot read, since the user may be looking for one of them.
    pub(super) fn answer_about_handovers(&mut self, answer: String) {
        match report::from_newer_version(&self.facts.handovers_of_newer_version(&self.session.project)) {
            Some(line) => self.answer(format!("{answer}\n{line}")),
            None => self.answer(answer),
        }
    }

    /// The newest handovers of this project, and its dead sessions. Their numbers hold until the next list.
    pub(super) fn list(&mut self, length: usize) -> Choices {
        self.review();
        let sessions = self.resumable();
        let older = sessions.len().saturating_sub(length);
        let current = sessions.into_iter().take(length).map(|session| match session.id == self.session.id {
            true => self.session.clone(),
            false => super::reviewed(session, self.facts, self.settings),
        });
        let listings: Vec<_> = current.filter_map(|session| Listing::of(&session)).collect();
        let offers = self.offers();
        let ids = listings.iter().map(|listing| listing.id.clone());
        self.session.listed = ids.chain(offers.iter().map(|offer| offer.id.of_reconstruction())).collect();
        Choices { listings, offers, older }
    }
}
