//! Giving a handover to a session: unasked to the one that follows its writer, or to whoever asks for it.

use super::{Step, appendix, reviewed};
use crate::handover::UserMessage;
use crate::rotation::messages::{frame, pins, user};
use crate::rotation::state::handover::{Handover, HandoverState};
use crate::rotation::{Effect, LegEnding, Save, Session, SessionId};

/// The UTF-16 units for the preface and the carried items together, where a host limits a hook's output. With the
/// sentences around them, that stays under the 8,000 for which `parts.rs` has room.
const PREFACE_ROOM: usize = 5500;

impl Step<'_> {
    /// Delivers the handover of the session just before this one, or tells the user why not.
    pub(super) fn receive_handover(&mut self) {
        let Some(mut earlier) = self.session.inbox.take_expected().and_then(|id| self.reviewed_session(&id)) else {
            return;
        };
        self.deliver_or_withhold(&mut earlier);
        let pins = earlier.chain.pins.all().len();
        if self.session.chain.previous_session.is_some() {
            return;
        }
        if earlier.lineage.has_ended_for_plan() {
            self.follow_plan(&earlier);
        } else if pins > 0 {
            self.tell_user(pins::left_behind(pins));
        }
    }

    fn deliver_or_withhold(&mut self, earlier: &mut Session) {
        let Some(handover) = earlier.handover() else { return };
        // The earlier session may have been resumed in another terminal before this one showed itself, and have written
        // the handover there.
        let was_written_here = self.session.process.as_ref().is_none_or(|process| handover.was_seen_in(process))
            || handover.seen_in().is_empty()
            || earlier.attempts.ordered_respawn();
        match handover.state() {
            HandoverState::Ready { .. } if was_written_here => self.deliver(earlier, false),
            HandoverState::Dropped { .. } => return,
            _ => {
                self.tell_user(user::withheld(&earlier.id, handover));
                // Only that session can settle a swap that it has ordered, once it is resumed.
                if self.facts.store.session(&earlier.id).is_some_and(|stored| stored.attempts.has_ordered_swap()) {
                    return;
                }
            }
        }
        self.save(Save::Session(Box::new(earlier.clone())));
        self.effect(Effect::Prune);
    }

    /// Tells a fresh launch of the newest ready handover, unless an earlier launch was told of it.
    pub(super) fn announce_waiting_handover(&mut self) {
        let mut sessions = self.facts.store.handovers(&self.session.project);
        // Another worktree has another task, and its own next launch should hear of it.
        sessions.retain(|session| session.has_ready_handover() && session.has_handover_of(&self.session.project));
        let mut unannounced = sessions
            .into_iter()
            .take_while(|session| !session.handover().is_some_and(Handover::is_announced))
            .map(|session| reviewed(session, self.facts, self.settings));
        if let Some(mut session) = unannounced.find(Session::has_ready_handover)
            && let Some(handover) = &mut session.leg.handover
        {
            handover.announce();
            self.tell_user(user::waiting(&session.id, handover, self.facts.now));
            self.save(Save::Session(Box::new(session)));
        }
    }

    pub(super) fn reviewed_session(&self, id: &SessionId) -> Option<Session> {
        let just_ended = self.just_ended_leg().filter(|leg| leg.id == *id).cloned();
        just_ended.or_else(|| self.facts.store.session(id)).map(|session| reviewed(session, self.facts, self.settings))
    }

    /// The record whose words and pins go with a handover. For a session's newest ended leg that is the session's own,
    /// since the user may have said more after the swap.
    pub(super) fn with_latest_words(&self, source: &Session) -> Session {
        let id = source.id.session();
        let session = if id == self.session.id { Some(self.session.clone()) } else { self.facts.store.session(&id) };
        session.filter(|session| session.previous_leg().as_ref() == Some(&source.id)).unwrap_or_else(|| source.clone())
    }

    /// Puts the handover of `source` in this session's inbox, and passes the chain on. The caller saves `source`.
    pub(super) fn deliver(&mut self, source: &mut Session, by_command: bool) {
        let Some(handover) = source.handover().cloned() else { return };
        let content = handover.content();
        let attempt = source.attempts.handover_taken(by_command);
        let is_own_clear = attempt.is_some();
        let streak = attempt.as_ref().map(|attempt| source.chain.streak.continued(&content.text, attempt.after_clear));
        self.session.chain.streak = streak.unwrap_or_default();
        if source.id != self.session.id {
            self.session.chain.previous_session = Some(source.id.clone());
        }
        let latest = self.with_latest_words(source);
        self.inherit_budget_and_pins(&latest);
        let words = self.inherit_words(&latest);
        let clear = if is_own_clear { LegEnding::OwnClear } else { LegEnding::UsersClear };
        self.inherit_log(&latest, if by_command { LegEnding::Resumed } else { clear });

        let since_write = match handover.outdated_by() {
            Some(_) => self.facts.transcript.activity_since(source, content.written),
            None => Vec::new(),
        };
        let preface = frame::preface(source, &handover, &since_write, by_command, self.facts.now);
        let limit = self.quirks().output_limit;
        let room = limit.map_or(usize::MAX, |_| PREFACE_ROOM.saturating_sub(preface.encode_utf16().count()));
        let carry_over = self.inherit_carry_over(source, attempt.as_ref(), room);
        let parts = self.framed(source, &handover, &preface, &carry_over, words, limit);
        self.session.inbox.fill(parts.clone());

        let tokens = self.facts.current_usage(source).map(|usage| usage.tokens);
        let own_pins = self.session.chain.pins.all().iter().filter(|pin| !pin.from_file).count();
        self.tell_user(user::delivered(&handover, tokens, own_pins));
        if let Some(reply) = handover.carry_over().closing_reply.as_ref().filter(|_| is_own_clear) {
            self.tell_user(user::closing_reply(reply));
        }
        let drift = appendix::drift(content, &self.session.project, self.facts);
        if !drift.entries().is_empty() {
            self.tell_user(user::drifted(&drift.entries()));
        }
        // A session that has already worked did not begin with this handover.
        if self.facts.transcript.usage(self.session).is_none() {
            self.session.leg.meter.start_from_handover();
        }
        if let Some(handover) = &mut source.leg.handover {
            handover.deliver_to(self.session.id.clone());
            handover.keep_delivery(parts);
        }
    }

    /// The delivery: the handover, the user's words, this session's pins and the appendix, in parts of at most `limit`.
    pub(super) fn framed(
        &mut self,
        source: &Session,
        handover: &Handover,
        preface: &str,
        carry_over: &str,
        words: Vec<UserMessage>,
        limit: Option<usize>,
    ) -> Vec<String> {
        let content = handover.content();
        let pins = pins::typed(self.session.chain.pins.all(), false);
        let drift = appendix::drift(content, &self.session.project, self.facts);
        let appendix = self.appendix(source, handover, &drift, !carry_over.is_empty());
        let preface = frame::with_extras(preface, !pins.is_empty(), self.lists_unpinned_rule(source, &content.text));
        let documents = vec![
            (frame::HANDOVER, content.text.clone()),
            (frame::WORDS, String::new()),
            (frame::PINS, pins),
            (frame::APPENDIX, appendix),
        ];
        self.frame_with_words(&(preface + carry_over), documents, source, words, limit)
    }
}
