//! Asking for a handover, checking what the agent writes, and keeping a valid one.

use super::session::{Request, Writing};
use super::words::{Place, agent, user};
use super::{Band, Cause, Effect, Handover, Mark, Mode, Obstacle, Session, Sighting, State, Step};
use crate::handover::{self, Checked, Fault};

/// How often a turn is kept going so that the agent can mend a handover given as its reply.
const MAX_REMINDERS: u8 = 2;

impl Step<'_> {
    pub(super) fn agent_writes_file(&self) -> bool {
        self.facts.may_write_handover(self.session) && self.facts.mode(self.session) != Mode::Plan
    }

    pub(super) fn place(&self) -> Place {
        let (path, max_chars) = (self.session.handover_path(), self.settings.max_chars);
        Place { path, max_chars, as_reply: !self.agent_writes_file() }
    }

    /// Starts waiting for a handover, and returns where the agent is to put it.
    pub(super) fn request_handover(&mut self) -> Place {
        self.session.request.get_or_insert_default();
        let place = self.place();
        self.out.effects.extend((!place.as_reply).then_some(Effect::MakeFolder));
        place
    }

    /// At a typed prompt. The user's request outlasts one, which may answer the agent's question; the guard's lasts with its band.
    pub(super) fn age_request(&mut self) {
        let by_user = self.session.request.as_ref().is_some_and(|request| request.by_user);
        let stands = by_user || (self.session.request.is_some() && self.session.guard.agent_told > Band::Quiet);
        self.session.request = stands.then(Request::default);
    }

    /// The file, if it has been written as a handover since it was last seen.
    fn newly_written(&mut self, by_file_tool: bool) -> Option<Sighting> {
        let sighting = self.facts.handover_file(self.session)?;
        let changed = self.session.file_digest.replace(sighting.digest.clone()).as_ref() != Some(&sighting.digest);
        let touched = self.session.file_modified.replace(sighting.modified).is_some_and(|at| at != sighting.modified);
        let written = match &self.session.handover {
            _ if by_file_tool => true,
            None => changed,
            Some(earlier) if earlier.state() == State::Ready => changed,
            // A command may name the file only to format it.
            Some(earlier)
                if changed && sighting.text.as_ref().is_ok_and(|text| is_reformatted(text, &earlier.text)) =>
            {
                earlier.state() == State::Outdated && earlier.outdated == Some(Cause::FileChanged)
            }
            // The same text, written again, is a write too.
            Some(_) if self.expects_write() => changed || touched,
            // A passing touch, such as a search and replace over the project, must not bring an old handover back.
            Some(earlier) => {
                changed && earlier.state() == State::Outdated && earlier.outdated == Some(Cause::FileChanged)
            }
        };
        written.then_some(sighting)
    }

    /// Whether a change of the file would be a new handover, rather than an edit of the one there is.
    fn expects_write(&self) -> bool {
        let commanded = self.session.request.as_ref().is_some_and(|request| request.by_user);
        self.session.handover.is_none() || self.session.writing.is_some() || commanded
    }

    /// Answers a write of the handover's file, whether a file tool or a shell command made it.
    pub(super) fn check_after_tool(&mut self, by_file_tool: bool) {
        if !by_file_tool && !self.expects_write() {
            return self.check_after_other_work();
        }
        let Some(sighting) = self.newly_written(by_file_tool) else { return };
        match self.accept_file(sighting.text, self.mark_now()) {
            Ok(checked) => {
                // The host may hold the objective for finished by the end of the turn.
                self.record_belongings();
                let (notes, next) = (self.notes_on_handover(), self.next_for_agent());
                self.tell_agent(agent::valid(checked.chars, self.settings.max_chars, &notes, &next));
                self.tell_user(user::valid(checked.chars));
                self.adopt_pins(true);
                self.out.effects.push(Effect::RemoveSetAside);
            }
            Err(faults) => {
                self.session.writing = Some(Writing::Refused);
                self.tell_agent(agent::invalid(&faults, &self.place()));
            }
        }
    }

    /// A script may have written the handover that was asked for, but so may a formatter. Only the agent knows.
    fn check_after_other_work(&mut self) {
        let before = self.session.file_digest.clone();
        self.notice_file_change();
        if self.session.request.is_some() && self.session.file_digest != before && !self.session.is_ready() {
            self.tell_agent(agent::change_not_taken(&self.place()));
        }
    }

    /// Takes in a change that no tool event showed, such as an edit by the user.
    pub(super) fn notice_file_change(&mut self) {
        let Some(sighting) = self.newly_written(false) else { return };
        let earlier = self.session.handover.as_ref().map(|handover| handover.written);
        // An edit changes the text, but does not make up for what has happened since it was written.
        let edited = earlier.filter(|_| !self.expects_write());
        let written = edited.unwrap_or(Mark { at: sighting.modified, offset: earlier.map_or(0, |mark| mark.offset) });
        let Ok(checked) = self.accept_file(sighting.text, written) else { return };
        if edited.is_some() {
            self.review_activity();
        }
        if self.session.is_ready() {
            self.tell_user(user::valid(checked.chars));
        }
    }

    /// At the end of a turn: takes the handover from the reply, or reminds the agent that the user asked for one.
    pub(super) fn conclude_request(&mut self) {
        let Some(request) = self.session.request.clone().filter(|_| !self.session.is_ready()) else { return };
        let reply = self.facts.last_reply(self.session).and_then(|reply| handover::within_reply(&reply));
        let reply = reply.filter(|text| request.by_user || self.is_new_handover(text));
        let may_hold_back = request.by_user || (self.session.attended && !self.session.guard.released);
        let reminder = match reply.map(|text| self.accept(text, self.mark_now())) {
            Some(Ok(checked)) => return self.tell_user(user::valid_from_reply(checked.chars)),
            Some(Err(faults)) if may_hold_back => (request.reminders < MAX_REMINDERS)
                .then(|| agent::invalid(&faults, &Place { as_reply: true, ..self.place() })),
            None if request.by_user => (request.reminders == 0).then(|| agent::still_missing(&self.place())),
            _ => return,
        };
        match reminder {
            Some(reason) => {
                self.session.request.get_or_insert_default().reminders += 1;
                self.hold_back(reason);
            }
            None => {
                self.session.request = Some(Request::default());
                self.session.guard.held_back = true;
                self.tell_user(user::NONE_SAVED);
            }
        }
    }

    /// Tells a handover from a text that only has such a title, and from an earlier one that the agent quotes.
    fn is_new_handover(&self, text: &str) -> bool {
        let quotes = |other: &Session| {
            other.id != self.session.id && other.handover.as_ref().is_some_and(|other| text.contains(other.text.trim()))
        };
        handover::has_most_sections(text) && !self.facts.handovers(&self.session.project).iter().any(quotes)
    }

    fn mark_now(&self) -> Mark {
        Mark { at: self.facts.now(), offset: self.facts.transcript_bytes(self.session) }
    }

    fn accept_file(&mut self, text: Result<String, Fault>, written: Mark) -> Result<Checked, Vec<Fault>> {
        let accepted = text.map_err(|fault| vec![fault]).and_then(|text| self.accept(text, written));
        accepted.inspect_err(|_| self.outdate(Cause::FileChanged))
    }

    fn accept(&mut self, text: String, written: Mark) -> Result<Checked, Vec<Fault>> {
        let checked = handover::check(&text, self.settings.max_chars)?;
        let files = self.listed_files(&text);
        self.session.stop_attempt(Obstacle::Rewritten);
        let edited = self.session.handover.as_ref().filter(|earlier| earlier.written == written);
        let seen_in = edited.map_or(Vec::from_iter(self.session.process.clone()), |earlier| earlier.seen_in.clone());
        let carried = self.session.handover.take().map(|earlier| earlier.carried).unwrap_or_default();
        self.session.handover = Some(Handover {
            first_step: checked.first_step,
            carried,
            text,
            goal: checked.goal.clone(),
            project: self.session.project.clone(),
            head: self.facts.head(&self.session.project),
            files,
            written,
            seen_in,
            outdated: None,
            dropped: false,
            delivered_to: None,
            user_told: false,
            announced: false,
        });
        (self.session.request, self.session.writing) = (None, None);
        let guard = &mut self.session.guard;
        (guard.rewrite_due, guard.background_news, guard.attempt_interrupted) = (false, false, false);
        Ok(checked)
    }
}

/// Whether two different texts have the same letters, and differ only in spacing, punctuation or numbering.
fn is_reformatted(text: &str, earlier: &str) -> bool {
    let words = |text: &str| -> String {
        let without_numbering = text.lines().map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()));
        without_numbering.flat_map(str::chars).filter(|c| c.is_alphanumeric()).collect()
    };
    text != earlier && words(text) == words(earlier)
}
