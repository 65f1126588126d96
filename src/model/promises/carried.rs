//! The promises about the user's words, skills and lessons: each reaches every later context of its chain until it is
//! dropped, and no other chain. Each is one line, such as `Prompt 7.`, `Skill 8.` or `Lesson 9.`

use std::collections::BTreeMap;

use super::{Known, Played, Promises};
use crate::fuzzing::notes::framed;
use crate::model::Tally;
use crate::model::moves::{Move, name_of_skill};
use crate::rotation::Opening;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Due,
    Dropped,
    /// Two chains were joined, and only one of them had dropped it. The manual does not say which wins.
    Open,
}

#[derive(Clone, Default)]
pub struct Carried(BTreeMap<String, Fate>);

/// What the agent has before it, each with the name by which it would drop that.
#[derive(Clone, Default)]
pub struct Context(BTreeMap<String, Option<String>>);

/// A delivery has the lessons in a list of its own.
pub fn without_lessons(note: &str) -> &str {
    note.split_once("## Lessons\n").map_or(note, |(rest, _)| rest)
}

impl Carried {
    /// What goes on once this handover is delivered. The reason in an entry under `## Drop` is the line that it means.
    pub fn after(&self, note: &str) -> Self {
        let mut carried = self.0.clone();
        for entry in note.lines().filter_map(|line| line.strip_prefix("- ")) {
            match entry.split_once(": ") {
                Some((_, line)) => drop(carried.insert(line.into(), Fate::Dropped)),
                None => drop(carried.entry(entry.into()).or_insert(Fate::Due)),
            }
        }
        Self(carried)
    }

    pub fn join(&mut self, other: &Self) {
        for (line, fate) in &other.0 {
            if *self.0.entry(line.clone()).or_insert(*fate) != *fate {
                self.0.insert(line.clone(), Fate::Open);
            }
        }
    }

    fn due(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|(_, fate)| **fate == Fate::Due).map(|(line, _)| line)
    }
}

impl Context {
    /// A delivery has to be whole, whatever the context that takes it holds already.
    pub fn await_again(&mut self, carried: &Carried) {
        self.0.retain(|line, _| !carried.0.contains_key(line));
    }

    fn read(&mut self, said: &str, carried: &Carried, tally: &mut Tally) {
        let frames = ["words", "invoked", "lessons"].map(|tag| framed(tag, said).concat()).concat();
        let mut arrived = BTreeMap::new();
        for line in frames.lines() {
            let (line, name) = match line.split_once(". ") {
                Some((number, lesson)) if lesson.starts_with("Lesson ") => (lesson, Some(format!("lesson {number}"))),
                _ if line.starts_with("Skill ") => (line, Some(format!("skill {}", name_of_skill(line)))),
                _ if line.starts_with("Prompt ") => (line, None),
                _ => continue,
            };
            let fate = carried.0.get(line);
            assert!(matches!(fate, Some(Fate::Due | Fate::Open)), "{line:?} arrives, and is {fate:?} in this chain");
            assert!(arrived.insert(line.to_owned(), name).is_none(), "{line:?} stands twice in a delivery");
        }
        let count = |start: &str| arrived.keys().filter(|line| line.starts_with(start)).count();
        tally.count_if(count("Lesson ") > 1, "earlier legs' lessons delivered");
        tally.count_if(count("Skill ") > 0, "skills delivered");
        let has_dropped = carried.0.values().any(|fate| *fate == Fate::Dropped);
        tally.count_if(has_dropped && count("Lesson ") > 0, "deliveries after a drop");
        self.0.extend(arrived);
    }

    fn must_hold(&self, carried: &Carried) {
        let missing = Vec::from_iter(carried.due().filter(|line| !self.0.contains_key(*line)));
        assert!(missing.is_empty(), "the context lacks {missing:?}");
    }
}

impl Promises {
    pub fn entries_to_drop(&self, session: usize) -> Vec<String> {
        let Known { context, carried, .. } = &self.sessions[session];
        carried.due().filter_map(|line| Some(format!("{}: {line}", context.0.get(line)?.as_ref()?))).collect()
    }
}

impl Known {
    pub(super) fn check_carried(&mut self, played: &Played, is_kickoff: bool, tally: &mut Tally) {
        let Played { next, text, verdict, ref said, .. } = *played;
        if matches!(next, Move::Compacting | Move::Start(Opening::Compacted, 1)) {
            self.context = Context::default();
        }
        self.context.read(said, &self.carried, tally);
        tally.count_if(self.is_fork && matches!(next, Move::Replace), "swaps in a fork");
        match next {
            Move::Prompt | Move::LoadSkill if !is_kickoff && verdict.is_none() => {
                self.carried.0.insert(text.into(), Fate::Due);
                let name = (next == Move::LoadSkill).then(|| format!("skill {}", name_of_skill(text)));
                self.context.0.insert(text.into(), name);
            }
            Move::Read | Move::BeforeShell if verdict.is_none() => self.context.must_hold(&self.carried),
            _ => {}
        }
    }

    pub(super) fn context_after_swap(&self, delivery: &str, tally: &mut Tally) -> Context {
        let carried = self.carried.after(self.note.as_ref().unwrap());
        let mut context = Context::default();
        context.read(delivery, &carried, tally);
        context.must_hold(&carried);
        context
    }
}
