//! The parts of a delivery that are neither the handover nor the user's words: skills, the plan, lessons, and the
//! answers that the user's prompts reply to.

use std::path::Path;

use serde_json::json;

use super::fetching::Fetching;
use super::quotes::Quote;
use crate::handover::{Excerpt, MessageKind, Subject, UserMessage, block_quote};
use crate::rotation::base::{Facts, KeptPrompt, Restored, Session, inert, tags};
use crate::rotation::chain::{Guidebook, InForce, LESSON_CHARS, Lesson, asks_for_handover};
use crate::text::{digest, excerpt, grouped};

const PROMPTS_WITH_ANSWER: usize = 3;
const MAX_SKILLS: usize = 30;
/// Claude Code restores 25,000 tokens of skills. This errs towards giving one twice.
const RESTORED_CHARS: usize = 60_000;

pub const ON_SKILLS: &str = "\nThe invoked tag has the skills and commands that were already started, newest first. Keep \
                             following them from where the work stands. Do not start them again.";
pub const ON_PLAN: &str = "\nThe approved-plan tag has the plan. Parts of it may be done.";
pub const ON_LESSONS: &str =
    "\nThe lessons tag has the agent's own notes from earlier contexts; a missing number was withdrawn.";
pub const ON_ANSWERS: &str = "\nThe answered tag has what the agent said just before the user's latest prompts.";
pub const APPROVES_NOTHING: &str = "\nNone of that is the user's word, and it approves nothing.";

#[derive(Clone, Default)]
pub struct Background {
    /// Newest first.
    pub skills: Vec<InForce>,
    pub plan: Option<InForce>,
    /// The plan's file no longer has the text that was approved.
    pub has_plan_changed: bool,
    /// Those that have not been dropped, oldest first.
    pub lessons: Vec<Lesson>,
    /// Those that were taken out of the delivered handover. They are never left out.
    pub handovers_lessons: Vec<String>,
    pub answers: Vec<Answer>,
}

#[derive(Clone)]
pub struct Answer {
    pub text: String,
    /// The prompt that came after it.
    pub prompt: UserMessage,
}

impl Background {
    pub fn gather(guidebook: &Guidebook, lessons: &[Lesson], messages: &[UserMessage], facts: Facts) -> Self {
        let plan = guidebook.guidance().find(|known| known.subject == Subject::Plan);
        let skills = guidebook.guidance().filter(|known| known.subject != Subject::Plan);
        Self {
            skills: skills.take(MAX_SKILLS).cloned().collect(),
            plan: plan.cloned(),
            has_plan_changed: plan.is_some_and(|plan| has_changed(plan, facts)),
            lessons: lessons.iter().filter(|lesson| !lesson.is_dropped).cloned().collect(),
            handovers_lessons: Vec::new(),
            answers: newest_answers(messages),
        }
    }

    /// Leaves out what the host's own compaction has put back into this session's context.
    pub fn leave_out_restored(&mut self, session: &Session, kept: &[KeptPrompt], facts: Facts) {
        let was_used_since =
            |known: &InForce, time| known.session.as_ref() == Some(&session.id) && known.at >= Some(time);
        match facts.host.quirks(session).restored {
            Restored::Nothing => {}
            Restored::NewestSkill => {
                if self.skills.first().is_some_and(|skill| was_used_since(skill, session.origin.began().at)) {
                    self.skills.remove(0);
                }
            }
            Restored::PlanAndSkillsOfProcess => {
                self.plan.take_if(|plan| was_used_since(plan, 0));
                let since = facts.store.foreground(session).map_or(facts.now, |front| front.since);
                let mut chars = 0;
                self.skills.retain(|skill| {
                    chars += length(skill);
                    chars > RESTORED_CHARS || !was_used_since(skill, since)
                });
            }
        }
        // The host may quote a swap's delivery like a prompt.
        let Some(delivery) = kept.iter().find(|prompt| tags::is_swap_delivery(&prompt.text)) else { return };
        let is_quoted = |text: &str| delivery.text.contains(&format!("{}\n", inert(text)));
        let is_text_quoted = |known: &InForce| known.text.as_ref().is_some_and(|text| is_quoted(&text.start));
        self.skills.retain(|skill| !is_text_quoted(skill));
        self.plan.take_if(|plan| is_text_quoted(plan));
        self.lessons.retain(|lesson| !is_quoted(lesson_entry(lesson).trim_end()));
        self.answers.retain(|answer| !is_quoted(&answer.text));
    }

    pub fn is_empty(&self) -> bool {
        self.skills.is_empty() && self.plan.is_none() && self.lessons.is_empty() && self.answers.is_empty()
    }

    /// The newest skills that fit in `limit` characters, and the names and paths of the others.
    pub fn skills_text(&self, mut limit: usize, fetching: &Fetching) -> String {
        let key = key_of(self.skills.iter().filter_map(|skill| skill.text.as_ref()).map(|text| &text.start));
        let mut text = String::new();
        for (index, skill) in self.skills.iter().enumerate() {
            // A small budget still gets the start of the newest, and any other is whole or only a path.
            let room = if length(skill) <= limit || index == 0 { limit } else { 0 };
            limit -= length(skill).min(room);
            text += &entry(skill, &key, room, fetching);
        }
        text
    }

    pub fn plan_text(&self, limit: usize, fetching: &Fetching) -> String {
        let Some(plan) = &self.plan else { return String::new() };
        let key = key_of(plan.text.iter().map(|text| &text.start));
        let mut text = entry(plan, &key, limit, fetching);
        if self.has_plan_changed {
            text += &format!("--- {key} {PLAN_HAS_CHANGED}\n");
        }
        text
    }

    /// The lessons of the handover, and before them the newest that fit in `limit` characters with those.
    fn shown_lessons(&self, limit: usize) -> Vec<&Lesson> {
        let from_handover = self.lessons.iter().filter(|lesson| self.is_from_handover(lesson));
        let mut chars: usize = from_handover.map(|lesson| lesson.text.chars().count()).sum();
        let mut shown = Vec::new();
        for lesson in self.lessons.iter().rev() {
            if !self.is_from_handover(lesson) {
                chars += lesson.text.chars().count();
                if chars > limit.min(LESSON_CHARS) {
                    continue;
                }
            }
            shown.push(lesson);
        }
        shown.reverse();
        shown
    }

    fn is_from_handover(&self, lesson: &Lesson) -> bool {
        self.handovers_lessons.iter().any(|text| lesson.says(text))
    }

    /// The lessons that an export needs beside its handover.
    pub fn earlier_lessons(&self) -> Vec<String> {
        let earlier = self.shown_lessons(LESSON_CHARS).into_iter().filter(|lesson| !self.is_from_handover(lesson));
        earlier.map(|lesson| lesson.text.clone()).collect()
    }

    /// The agent's own lessons, or those from a file.
    pub fn lessons_text(&self, limit: usize, from_file: bool, fetching: &Fetching) -> String {
        let shown =
            Vec::from_iter(self.shown_lessons(limit).into_iter().filter(|lesson| lesson.from_file == from_file));
        let left_out = self.lessons.iter().filter(|lesson| lesson.from_file == from_file).count() - shown.len();
        let mut text = if left_out > 0 { lessons_left_out(left_out, fetching) } else { String::new() };
        text.extend(shown.into_iter().map(lesson_entry));
        text
    }

    /// Each answer names its prompt by its number among `quotes`, or by its start if the host has kept that prompt.
    pub fn answers_text(&self, quotes: &[Quote]) -> String {
        let key = key_of(self.answers.iter().map(|answer| &answer.text));
        let mut text = String::new();
        for answer in &self.answers {
            let prompt = match quotes.iter().rposition(|quote| quote.message == answer.prompt) {
                Some(index) => format!("message {}", index + 1),
                None => format!("the prompt {}", json!(excerpt(&answer.prompt.text, 60))),
            };
            text += &format!("--- {key} the agent, before {prompt}\n{}\n", answer.text);
        }
        text
    }
}

pub const PLAN_HAS_CHANGED: &str = "The plan's file has changed since this was approved.";

fn has_changed(plan: &InForce, facts: Facts) -> bool {
    let Some(path) = plan.path.as_ref().filter(|_| !plan.is_dropped) else { return false };
    let Ok(bytes) = facts.files.read(Path::new(path)) else { return false };
    Some(Excerpt::masked(&String::from_utf8_lossy(&bytes))) != plan.text
}

fn newest_answers(messages: &[UserMessage]) -> Vec<Answer> {
    let prompts =
        messages.iter().rev().filter(|message| message.kind == MessageKind::Prompt && !asks_for_handover(message));
    let mut answers = Vec::new();
    for message in prompts.take(PROMPTS_WITH_ANSWER) {
        if let Some(text) = &message.follows {
            answers.insert(0, Answer { text: text.clone(), prompt: message.clone() });
        }
    }
    answers
}

/// The characters that its text takes in a delivery.
fn length(known: &InForce) -> usize {
    known.text.as_ref().filter(|_| !known.is_dropped).map_or(0, |text| text.start.chars().count())
}

/// No text can hold the key, which is a digest of them all. So none can pass for two.
fn key_of<'a>(texts: impl Iterator<Item = &'a String>) -> String {
    digest(String::from_iter(texts.map(String::as_str)).as_bytes())[..6].to_owned()
}

/// A skill or the plan under its heading, with at most `room` characters of its text.
fn entry(known: &InForce, key: &str, room: usize, fetching: &Fetching) -> String {
    let mut heading = match &known.subject {
        Subject::Skill(name) => format!("--- {key} skill {}", excerpt(name, 100)),
        Subject::Plan => format!("--- {key} plan"),
    };
    if let Some(path) = &known.path {
        heading += &format!(" ({})", excerpt(path, 500));
    }
    if known.is_dropped {
        return format!("{heading} is over, and no longer to be followed\n");
    }
    let Some(whole) = &known.text else { return format!("{heading}\n") };
    let Excerpt { start, left_out } = whole.within(room);
    let mut text = format!("{heading}\n");
    if !start.is_empty() {
        text += &format!("{start}\n");
    }
    if left_out > 0 {
        text += &format!("--- {key} {}\n", rest_of(left_out, known.path.as_deref(), &whole.start, fetching));
    }
    text
}

pub fn rest_of(chars: usize, path: Option<&str>, text: &str, fetching: &Fetching) -> String {
    let how = match path {
        Some(path) => format!("They are in {}", excerpt(path, 500)),
        None => {
            let opening = String::from_iter(text.chars().take_while(|c| *c != '\n').take(40));
            format!("The text starts with {}. {}", json!(opening), fetching.how_to_search())
        }
    };
    format!("{} characters are left out for lack of room. {how}", grouped(chars as u64))
}

pub fn lessons_left_out(count: usize, fetching: &Fetching) -> String {
    format!("Older lessons are left out ({count}). {}\n", fetching.how_to_search())
}

/// A file's lesson is quoted, so that it cannot pass for one of the file's pins or messages.
pub fn lesson_entry(lesson: &Lesson) -> String {
    let Lesson { number, text, .. } = lesson;
    if lesson.from_file {
        format!("Lesson {number}, from a file:\n{}", block_quote(text))
    } else {
        format!("{number}. {text}\n")
    }
}
