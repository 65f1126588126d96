//! Giving a handover to a session: unasked to the successor, or to whoever asks for it.

use std::cmp::Reverse;
use std::path::Path;

use super::id::IdError;
use super::session::Inheritance;
use super::words::{self, frame, user};
use super::{
    Attempt, Cause, Effect, Event, Facts, Handover, Prompt, Reply, Session, SessionId, State, Step, find_by_prefix,
    parts, reviewed,
};

/// A part may fill a hook's whole output, and a host drops what is added to a prompt that nobody typed.
pub fn has_room_for_part(event: &Event, reply: &Reply) -> bool {
    let takes_context = match event {
        Event::Prompt(Prompt::News(cause)) => cause.is_users(),
        event => matches!(event, Event::Prompt(Prompt::Kickoff) | Event::BeforeTool(_) | Event::AfterTool(_)),
    };
    takes_context && reply.agent.is_empty() && reply.verdict.is_none()
}

/// The sessions whose handover can be resumed in a project, newest handover first. That includes those from before the
/// project's folder was moved.
pub fn resumable(project: &Path, project_mark: Option<&str>, facts: &dyn Facts) -> Vec<Session> {
    let was_left_behind = |session: &Session| session.handover.is_some() && session.worked_in(project_mark);
    let recent = facts.recent_sessions(project).into_iter().map(|(session, _)| session);
    let mut sessions: Vec<_> = facts.handovers(project).into_iter().chain(recent.filter(was_left_behind)).collect();
    sessions.sort_by_key(|session| Reverse(session.handover.as_ref().map(|handover| handover.written.at)));
    sessions.dedup_by(|one, other| one.id == other.id);
    sessions
}

impl Step<'_> {
    /// Deals with the handover of the session just before this one.
    pub(super) fn receive(&mut self) {
        let Some(mut earlier) = self.session.awaits.take().and_then(|id| self.reviewed_session(&id)) else { return };
        match &earlier.handover {
            Some(handover) if handover.state() == State::Ready && self.succeeds(&earlier, handover) => {
                self.deliver(&mut earlier, false)
            }
            Some(handover) if handover.state() != State::Dropped => {
                self.tell_user(user::withheld(&earlier.id, handover))
            }
            _ => return,
        }
        self.out.effects.extend([Effect::Save(Box::new(earlier)), Effect::Prune]);
    }

    /// The earlier session may have been resumed elsewhere before this one showed itself, and have handed over there.
    fn succeeds(&self, earlier: &Session, handover: &Handover) -> bool {
        let is_here = self.session.process.as_ref().is_none_or(|process| handover.was_seen_in(process));
        is_here || handover.seen_in.is_empty() || earlier.was_respawned()
    }

    pub(super) fn resume(&mut self, choice: &str) {
        let mut source = match self.choose(choice) {
            Ok(source) => source,
            Err(cause) => return self.answer_about_handovers(user::cannot_resume(&cause)),
        };
        self.session.awaits = None;
        self.session.request = None;
        self.deliver(&mut source, true);
        if source.id == self.session.id {
            self.session.handover = source.handover;
            self.outdate_quietly(Cause::Prompt);
        } else {
            self.outdate(Cause::Prompt);
            self.out.effects.extend([Effect::Save(Box::new(source)), Effect::Prune]);
        }
    }

    /// Tells a fresh launch of the newest ready handover, unless an earlier launch was told.
    pub(super) fn announce_waiting(&mut self) {
        let sessions = self.facts.handovers(&self.session.project).into_iter().filter(Session::is_ready);
        let mut unannounced = sessions
            .take_while(|session| session.handover.as_ref().is_some_and(|handover| !handover.announced))
            .map(|session| reviewed(session, self.facts, self.settings));
        if let Some(mut session) = unannounced.find(Session::is_ready)
            && let Some(handover) = &mut session.handover
        {
            handover.announced = true;
            self.tell_user(user::waiting(&session.id, handover, self.facts.now()));
            self.out.effects.push(Effect::Save(Box::new(session)));
        }
    }

    pub(super) fn take_part(&mut self, part: usize) {
        let outbox = &mut self.session.outbox;
        if let Some(text) = outbox.get_mut(part.saturating_sub(1)).and_then(Option::take) {
            self.out.reply.agent.insert(0, text);
        }
        if outbox.iter().all(Option::is_none) {
            outbox.clear();
        }
    }

    /// Adds a part that no entry took, if the reply has room for it.
    pub(super) fn take_straggler(&mut self, event: &Event) {
        if has_room_for_part(event, &self.out.reply) {
            let outbox = &mut self.session.outbox;
            self.out.reply.agent.extend(outbox.iter_mut().find_map(Option::take));
            outbox.truncate(outbox.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        }
    }

    pub(super) fn resumable(&self) -> Vec<Session> {
        resumable(&self.session.project, self.session.project_mark.as_deref(), self.facts)
    }

    fn choose(&mut self, choice: &str) -> Result<Session, String> {
        let handovers = || self.resumable().into_iter().map(|session| session.id);
        let dead: Vec<_> = self.offers().into_iter().map(|offer| offer.id).collect();
        // An id may start with digits, but no list is a thousand long.
        let id = match choice.parse::<usize>().ok().filter(|_| choice.len() <= 3) {
            Some(number) => {
                let all = || handovers().chain(dead.iter().map(SessionId::of_reconstruction)).collect();
                let shown = if self.session.listed.is_empty() { all() } else { self.session.listed.clone() };
                number.checked_sub(1).and_then(|index| shown.into_iter().nth(index)).ok_or(user::no_number(number))?
            }
            None => match find_by_prefix(handovers(), choice) {
                Err(IdError::Unknown(_)) => find_by_prefix(dead.clone(), choice).map(|id| id.of_reconstruction()),
                found => found,
            }
            .map_err(|error| error.to_string())?,
        };
        if let Some(rebuilt) =
            dead.iter().find(|dead| dead.of_reconstruction() == id).and_then(|id| self.reconstruct(id))
        {
            return rebuilt.map_err(|error| error.to_string());
        }
        let source = if id == self.session.id {
            self.review();
            Some(self.session.clone())
        } else {
            self.reviewed_session(&id)
        };
        source.filter(|source| source.handover.is_some()).ok_or_else(|| user::gone(&id))
    }

    fn reviewed_session(&self, id: &SessionId) -> Option<Session> {
        self.facts.session(id).map(|session| reviewed(session, self.facts, self.settings))
    }

    fn deliver(&mut self, source: &mut Session, asked: bool) {
        let tokens = source.current_usage(self.facts).map(|usage| usage.tokens);
        let chain = source.complete_attempt(asked);
        let objective_is_set = chain.is_some() && source.attempts.last().is_some_and(Attempt::sets_objective);
        self.session.chain = chain.unwrap_or_default();
        source.retired |= self.is_heir_of(source);
        let cargo = self.inherit(source, objective_is_set);
        let Some(handover) = &source.handover else { return };
        let since = match handover.outdated {
            Some(_) => self.facts.activity_since(source, handover.written),
            None => Vec::new(),
        };
        let preface = frame::preface(source, handover, &since, asked, self.facts.now());
        self.inherit_pins(source);
        let (pins, withdrawn) = (&self.session.pins, self.lists_unpinned(source, &handover.text));
        let (preface, pins) =
            (frame::with_extras(&preface, !pins.is_empty(), withdrawn) + &cargo, words::pins::numbered(pins));
        let appendix = self.appendix(source, handover, !cargo.is_empty());
        let documents = [(frame::HANDOVER, handover.text.clone()), (frame::PINS, pins), (frame::APPENDIX, appendix)];
        let limit = self.facts.context_limit(self.session);
        self.session.outbox = parts::frame(&preface, &documents, limit).into_iter().map(Some).collect();
        self.tell_user(user::delivered(handover, tokens, self.session.pins.len()));
        let drift = self.drift(handover).entries();
        if !drift.is_empty() {
            self.tell_user(user::drifted(&drift));
        }
        if source.id != self.session.id {
            self.session.follows = Some(source.id.clone());
        }

        // A session that has already worked is no successor, and gets no room of its own.
        if self.facts.usage(self.session).is_none() {
            self.session.inherited = Some(Inheritance { starting_tokens: None });
        }
        self.session.told.crowded_start |= source.told.crowded_start;
        if let Some(handover) = &mut source.handover {
            handover.delivered_to = Some(self.session.id.clone());
        }
    }
}
