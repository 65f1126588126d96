//! The six required sections.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Goal,
    CurrentState,
    Running,
    NextSteps,
    FilesTouched,
    OpenRisks,
}

impl Section {
    pub const ALL: [Self; 6] =
        [Self::Goal, Self::CurrentState, Self::Running, Self::NextSteps, Self::FilesTouched, Self::OpenRisks];

    pub fn title(self) -> &'static str {
        match self {
            Self::Goal => "Goal",
            Self::CurrentState => "Current state",
            Self::Running => "Running",
            Self::NextSteps => "Next steps",
            Self::FilesTouched => "Files touched",
            Self::OpenRisks => "Open risks",
        }
    }

    /// What belongs in the section. The skill's template shows these words in angle brackets.
    pub fn holds(self) -> &'static str {
        match self {
            Self::Goal => "the outcome that was asked for, and how to tell that it is reached",
            Self::CurrentState => "what is proven, why each choice was made, and which attempts failed",
            Self::Running => "each process or agent still alive, by id or address, or: none",
            Self::NextSteps => "the first action, exact enough to start on; or Done, or Ask the user",
            Self::FilesTouched => "each changed file and what changed in it, or: none",
            Self::OpenRisks => "doubts, weak spots and open questions, or: none",
        }
    }

    /// Every title in order, for messages.
    pub fn titles() -> String {
        Self::ALL.map(Self::title).join(", ")
    }

    pub fn named(heading: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|section| is_named(heading, section.title()))
    }
}

pub(super) fn is_named(heading: &str, title: &str) -> bool {
    words(heading).eq(words(title))
}

pub(super) fn is_title(heading: &str) -> bool {
    words(heading).next().is_some_and(|word| word == "handover")
}

/// A heading's words without case, spacing, punctuation or emoji.
fn words(heading: &str) -> impl Iterator<Item = String> {
    heading.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).map(str::to_ascii_lowercase)
}
