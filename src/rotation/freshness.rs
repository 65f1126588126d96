//! When a ready handover becomes outdated.

use super::session::Writing;
use super::words::{SIGNATURE, user};
use super::{Cause, Obstacle, State, Step};

impl Step<'_> {
    pub(super) fn outdate(&mut self, cause: Cause) {
        if cause.is_users() {
            // The user has taken over; asking for another write would overrule them.
            self.session.guard.rewrite_due = false;
        }
        self.session.writing.take_if(|_| cause != Cause::FileChanged);
        let was_ready = self.session.is_ready();
        let interrupted = self.session.stop_attempt(Obstacle::Outdated(cause.clone()));
        self.session.guard.attempt_interrupted |= interrupted || (was_ready && self.session.gave_up_on_work());
        self.session.guard.background_news |=
            self.session.handover.is_some() && matches!(cause, Cause::Report | Cause::Schedule);
        let Some(handover) = &mut self.session.handover else { return };
        match handover.outdated {
            None => {
                self.session.guard.rewrite_due = was_ready && !cause.is_users();
                (handover.outdated, handover.user_told) = (Some(cause), false);
            }
            // That cause alone can be undone, so it must not hide one that cannot.
            Some(Cause::FileChanged) => handover.outdated = Some(cause),
            Some(_) => {}
        }
    }

    /// For a cause that the user need not hear of, since a new handover is on its way.
    pub(super) fn outdate_quietly(&mut self, cause: Cause) {
        self.outdate(cause);
        if let Some(handover) = &mut self.session.handover {
            handover.user_told = true;
        }
    }

    /// Looks for what hooks miss: an edit of the file, a `!command`, a message that joined a running turn.
    pub(super) fn review(&mut self) {
        self.notice_file_change();
        self.review_attempt();
        self.review_activity();
    }

    pub(super) fn review_activity(&mut self) {
        let due = self.session.guard.rewrite_due;
        let Some(handover) = self.session.handover.as_ref().filter(|handover| due || handover.outdated.is_none())
        else {
            return;
        };
        for activity in self.facts.activity_since(self.session, handover.written) {
            // A host records rotate's own request for a new write as a prompt.
            let is_request = due && activity.excerpt.starts_with(SIGNATURE);
            // Any other call would have ended the writing.
            let is_the_write =
                self.session.writing == Some(Writing::Refused) && matches!(activity.cause, Cause::Tool(_));
            if !is_request && !is_the_write {
                self.outdate(activity.cause);
            }
        }
    }

    pub(super) fn report_outdating(&mut self) {
        if let Some(handover) = &mut self.session.handover
            && handover.state() == State::Outdated
            && !handover.user_told
            && let Some(cause) = &handover.outdated
        {
            handover.user_told = true;
            let line = user::outdated(cause);
            self.tell_user(line);
        }
    }
}
