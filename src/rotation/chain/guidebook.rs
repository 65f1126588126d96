//! What a chain carries beside the user's words: skills, the plan and the agent's lessons.
//!
//! Each leg stores its changes with its words. What is in force follows from applying them all, oldest first, so a
//! rewind only has to leave some out.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::handover::lessons::{self, Dropped};
use crate::handover::{Excerpt, Guidance, Subject, normalised};
use crate::rotation::base::{Millis, SessionId};

/// The most characters of lessons in a delivery.
pub const LESSON_CHARS: usize = 6000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    at: Option<Millis>,
    kind: ChangeKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ChangeKind {
    Guided(Guidance),
    GuidanceDropped(Subject),
    Learned {
        text: String,
        from_file: bool,
    },
    /// A lesson is known by its text, since its number changes when two chains are joined.
    LessonDropped(String),
}

#[derive(Clone, Debug)]
pub struct Lesson {
    pub number: usize,
    pub text: String,
    pub from_file: bool,
    pub is_dropped: bool,
}

/// A skill or the plan, as it was last used or approved.
#[derive(Clone, Debug)]
pub struct InForce {
    pub subject: Subject,
    pub path: Option<String>,
    /// `None` if the transcript did not show it.
    pub text: Option<Excerpt>,
    pub at: Option<Millis>,
    /// The session in which that happened.
    pub session: Option<SessionId>,
    pub is_dropped: bool,
}

#[derive(Default)]
pub struct Guidebook {
    /// Each change, with the session that made it.
    changes: Vec<(Change, Option<SessionId>)>,
    /// Oldest first.
    guidance: Vec<InForce>,
    /// Oldest first. One that is learned again counts as new, and keeps its number.
    lessons: Vec<Lesson>,
}

impl Guidebook {
    /// The skills and the plan, newest first.
    pub fn guidance(&self) -> impl Iterator<Item = &InForce> {
        self.guidance.iter().rev()
    }

    /// Every lesson of the chain, oldest first, also those that were dropped or no longer fit in a delivery.
    pub fn all_lessons(&self) -> &[Lesson] {
        &self.lessons
    }

    /// The newest lessons that hold and fit in `max_chars`, oldest first.
    pub fn newest_lessons(&self, max_chars: usize) -> Vec<&Lesson> {
        let mut newest = Vec::new();
        let mut chars = 0;
        for lesson in self.lessons.iter().rev().filter(|lesson| !lesson.is_dropped) {
            chars += lesson.text.chars().count();
            if chars > max_chars {
                break;
            }
            newest.push(lesson);
        }
        newest.reverse();
        newest
    }

    /// Takes a leg's skills and plans, and returns what has to be stored of them.
    pub(super) fn take_guidance(
        &mut self,
        used: Vec<(Guidance, Option<Millis>)>,
        session: Option<&SessionId>,
    ) -> Vec<Change> {
        let mut changes = Vec::new();
        for (mut guidance, at) in used {
            if self.has_seen(&guidance.subject, at) {
                continue;
            }
            if self.guidance.iter().any(|known| known.subject == guidance.subject && known.text == guidance.text) {
                guidance.text = None;
            }
            changes.push(self.make(ChangeKind::Guided(guidance), at, session));
        }
        changes
    }

    /// A fork's transcript has a copy of its parent's rows.
    fn has_seen(&self, subject: &Subject, at: Option<Millis>) -> bool {
        self.changes.iter().any(|(change, _)| {
            change.at == at && matches!(&change.kind, ChangeKind::Guided(known) if known.subject == *subject)
        })
    }

    /// Takes what a handover that was written at this time drops and teaches, and returns what has to be stored.
    pub(super) fn take_handover(&mut self, handover: &str, at: Millis, session: Option<&SessionId>) -> Vec<Change> {
        let mut changes = Vec::new();
        for dropped in lessons::dropped(handover) {
            if let Some(kind) = self.dropping(&dropped).filter(|kind| !self.is_done(kind)) {
                changes.push(self.make(kind, Some(at), session));
            }
        }
        changes.extend(self.take_lessons(lessons::lessons(handover), Some(at), session));
        changes
    }

    /// Lessons with no time are from a file.
    pub(super) fn take_lessons(
        &mut self,
        texts: Vec<String>,
        at: Option<Millis>,
        session: Option<&SessionId>,
    ) -> Vec<Change> {
        let mut changes = Vec::new();
        for text in texts {
            let kind = ChangeKind::Learned { text, from_file: at.is_none() };
            // A handover may be taken twice, and must not bring back what a later one has dropped.
            let is_repeat = self.changes.iter().any(|(change, _)| change.at == at && change.kind == kind);
            if !is_repeat && !self.is_done(&kind) {
                changes.push(self.make(kind, at, session));
            }
        }
        changes
    }

    /// Whether an entry under `## Drop` names anything.
    pub fn knows(&self, dropped: &Dropped) -> bool {
        self.dropping(dropped).is_some()
    }

    fn dropping(&self, dropped: &Dropped) -> Option<ChangeKind> {
        if let Dropped::Lesson(number) = dropped {
            let lesson = self.lessons.iter().find(|lesson| lesson.number == *number)?;
            return Some(ChangeKind::LessonDropped(lesson.text.clone()));
        }
        let known = self.guidance().find(|known| is_named(&known.subject, dropped, false));
        let known = known.or_else(|| self.guidance().find(|known| is_named(&known.subject, dropped, true)))?;
        Some(ChangeKind::GuidanceDropped(known.subject.clone()))
    }

    /// Whether a change would make no difference.
    fn is_done(&self, kind: &ChangeKind) -> bool {
        match kind {
            ChangeKind::Guided(_) => false,
            ChangeKind::GuidanceDropped(subject) => {
                self.guidance.iter().any(|known| known.subject == *subject && known.is_dropped)
            }
            ChangeKind::Learned { text, .. } => {
                self.newest_lessons(LESSON_CHARS).iter().any(|lesson| lesson.says(text))
            }
            ChangeKind::LessonDropped(text) => self.lessons.iter().any(|lesson| lesson.says(text) && lesson.is_dropped),
        }
    }

    fn make(&mut self, kind: ChangeKind, at: Option<Millis>, session: Option<&SessionId>) -> Change {
        let change = Change { at, kind };
        self.apply(change.clone(), session.cloned());
        change
    }

    pub(super) fn apply(&mut self, change: Change, session: Option<SessionId>) {
        match &change.kind {
            ChangeKind::Guided(Guidance { subject, path, text }) => {
                let place = self.guidance.iter().position(|known| known.subject == *subject);
                let earlier = place.map(|place| self.guidance.remove(place));
                let earlier_path = earlier.as_ref().and_then(|earlier| earlier.path.clone());
                self.guidance.push(InForce {
                    subject: subject.clone(),
                    path: path.clone().or(earlier_path.filter(|_| text.is_none())),
                    text: text.clone().or(earlier.and_then(|earlier| earlier.text)),
                    at: change.at,
                    session: session.clone(),
                    is_dropped: false,
                });
            }
            // A handover cannot drop what was invoked after it was written.
            ChangeKind::GuidanceDropped(subject) => {
                for known in self.guidance.iter_mut().filter(|known| known.subject == *subject) {
                    known.is_dropped |= known.at <= change.at;
                }
            }
            ChangeKind::Learned { text, from_file } => {
                let lesson = match self.lessons.iter().position(|lesson| lesson.says(text)) {
                    Some(place) => Lesson { is_dropped: false, ..self.lessons.remove(place) },
                    None => {
                        let number = self.lessons.len() + 1;
                        Lesson { number, text: text.clone(), from_file: *from_file, is_dropped: false }
                    }
                };
                self.lessons.push(lesson);
            }
            ChangeKind::LessonDropped(text) => {
                for lesson in self.lessons.iter_mut().filter(|lesson| lesson.says(text)) {
                    lesson.is_dropped = true;
                }
            }
        }
        self.changes.push((change, session));
    }

    pub(super) fn has_changed_after(&self, time: Millis) -> bool {
        self.changes.iter().any(|(change, _)| change.at > Some(time))
    }

    pub(super) fn changes_until(self, time: Millis) -> Vec<Change> {
        self.changes.into_iter().map(|(change, _)| change).filter(|change| change.at <= Some(time)).collect()
    }

    /// Takes back what this session did within these spans of time. Returns whether there was anything.
    pub(super) fn undo(&mut self, spans: &[Range<Millis>], session: Option<&SessionId>) -> bool {
        let changes = std::mem::take(self).changes;
        let count = changes.len();
        for (change, maker) in changes {
            let is_undone = change.at.is_some_and(|at| spans.iter().any(|span| span.contains(&at)));
            if !is_undone || (maker.is_some() && maker.as_ref() != session) {
                self.apply(change, maker);
            }
        }
        self.changes.len() < count
    }
}

impl Lesson {
    pub fn says(&self, text: &str) -> bool {
        self.text.split_whitespace().next() == text.split_whitespace().next()
            && normalised(&self.text) == normalised(text)
    }
}

/// With `is_short`, a skill such as `team:release` is also known without its plugin's name.
fn is_named(subject: &Subject, dropped: &Dropped, is_short: bool) -> bool {
    match (subject, dropped) {
        (Subject::Plan, Dropped::Plan) => true,
        (Subject::Skill(name), Dropped::Named(word)) => {
            let name = if is_short { name.rsplit(':').next().unwrap_or(name) } else { name };
            name.eq_ignore_ascii_case(word)
        }
        _ => false,
    }
}
