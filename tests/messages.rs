//! What rotate says, by name. Tests name a message and never spell it out: its words come from the snapshot, which a
//! unit test keeps equal to the source.
//!
//! In the snapshot, `‹path›` stands for a value and `‹Size›` for another message. A value that a test does not give
//! with [`Expected::with`] matches any text within one line.

#![allow(dead_code, reason = "each test program and benchmark uses its own part")]

use std::fmt::{self, Debug, Display};

const SNAPSHOT: &str = include_str!("wording.txt");

/// Within a value, stands for any text.
pub const ANY: &str = "‹›";
/// The most bytes that an open value matches, so that one message is not pieced together from two.
const LONGEST_VALUE: usize = 400;

/// Declares an enum whose variants print as their entries in the snapshot.
macro_rules! named_in_snapshot {
    ($(#[$doc:meta])* $name:ident, $prefix:literal, [$($variant:ident)*]) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ENTRIES: &[&str] = &[$(concat!($prefix, stringify!($variant))),*];
        }

        impl Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(&entry(Self::ENTRIES[*self as usize]))
            }
        }
    };
}

named_in_snapshot! {
    /// A sentence, a line or a phrase that rotate says.
    Message, "", [
        Size GuessedBudget JustNow DaysAgo Context HandoverPath HandoverForm WriteToFile GiveAsReply UserDecides Focus
        InfoNotice WarnNotice ForceNotice HardNotice BeforeStopping Rewrite NotRun Denied LastDenial DeniedWhenReady
        Protected NotYourHandover NoFileInPlanMode WorkOn DeclareComplete Valid Invalid FaultLine FixInReply
        ChangeNotTaken StillMissing SkillLoaded EarlierHandovers CouldNotSave FileTooLarge SectionMissing SectionEmpty
        NoFirstStep HoldsSecret Warnings UnnamedEdits AbsentPaths UnnamedRunning UntypedRules BackReference
        WrittenByAgent Reconstructed CheckItFirst MarkedOutdated LaterEvents PinsHold RulesWithdrawn AllPins NoPinsLeft
        ShortAppendix Drift BranchChanged CommitChanged FileDiffers NoName GitHead NoGit Uncommitted EditedFiles
        OpenTodos WasRunning CommandPassed CommandFailed PlanPath TranscriptPath FirstPrompt LatestPrompts
        PromptsLeftOut MoreItems CarriedSchedule Every Cron Once SelfPaced StillRunning ContinuePrompt WaitPrompt
        ClearingNow ClearWaits UnderWay Cleared Unprompted DidNotClear GaveUp OwnClearDelivers ResumeDelivers
        UserContext UserForceNotice UserHardNotice UserValid UserValidReply OfferClear NoneSaved Outdated Delivered
        DeliveredFrom DeliveredWithPins DeliveredOutdated PassedOn PassedObjective PassedSchedule UserDrift
        WithheldAsOutdated WithheldAsTaken WithheldAsForeign Waiting Displaced UserInterrupted SettingsFaults
        CrowdedStart SlowTranscript OutOfOrder Blind Deaf Usage Disabled Released Dropped NothingToDrop Retired
        NoSuchNumber UnknownId AmbiguousId Pinned PinAdopted PinNotAdopted PinIsEmpty PinIsTooLong PinsAreFull
        PinHoldsSecret Unpinned RemainingPins NoPins NoHandovers ReconstructedMark DeadSessions Died PerhapsLive
        NewerVersion StatusContext NotMeasured StatusBudget BudgetFromSetting StatusBand BandReleased StatusHandover
        StatusNoHandover HandoverState StatusPin AttemptSummary
    ]
}

named_in_snapshot! {
    /// What outdated a handover.
    Cause, "Cause::", [
        Prompt MidTurnMessage UserShell Schedule Report Tool FileChanged Rewind
    ]
}

named_in_snapshot! {
    /// What keeps rotate from clearing.
    Obstacle, "Obstacle::", [
        Draft Dialog VimNormalMode ShellMode CopyMode SynchronisedPanes OtherSession HostGone Subagent BackgroundShell
        UserActivity Outdated SameHandover TooManyRotations UnreadableObjective ObjectiveAtOdds NeedsAllowAll
        NoSuccessor Abandoned
    ]
}

/// Each entry's name and text.
pub fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    SNAPSHOT.split("\n\n").filter_map(|block| block.strip_prefix('[')?.split_once("]\n"))
}

/// An entry's text, with the messages that it refers to written out.
fn entry(name: &str) -> String {
    let (_, text) = entries().find(|(other, _)| *other == name).unwrap_or_else(|| panic!("no {name} in the snapshot"));
    let mut whole = text.trim_end().to_owned();
    for (inner, _) in text.split('‹').filter_map(|piece| piece.split_once('›')) {
        if inner.starts_with(char::is_uppercase) {
            whole = whole.replace(&format!("‹{inner}›"), &entry(inner));
        }
    }
    whole
}

/// A message with some of its values given.
#[derive(Clone)]
pub struct Pattern(String);

impl Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// What a test looks for in a text: a message, a pattern, or plain text.
pub trait Expected: Display {
    #[track_caller]
    fn with(&self, name: &str, value: impl Display) -> Pattern {
        let (text, place) = (self.to_string(), format!("‹{name}›"));
        assert!(text.contains(&place), "no {place} in {text:?}");
        Pattern(text.replace(&place, &value.to_string()))
    }

    /// Gives the [`Cause`], the [`Obstacle`] or the error that the message names.
    #[track_caller]
    fn because(&self, cause: impl Display) -> Pattern {
        self.with("cause", cause)
    }

    /// This, with `next` right after it.
    fn followed_by(&self, next: impl Display) -> Pattern {
        Pattern(format!("{self}{next}"))
    }

    /// This, with nothing more on its line.
    fn ending_the_line(&self) -> Pattern {
        self.followed_by("\n")
    }

    /// The rest of the text after the first match.
    fn rest_after<'a>(&self, text: &'a str) -> Option<&'a str> {
        let pattern = self.to_string();
        let pieces = pattern.split('‹').map(|piece| piece.split_once('›').map_or(piece, |(_, fixed)| fixed));
        let fixed: Vec<_> = pieces.filter(|piece| !piece.is_empty()).collect();
        let (first, others) = fixed.split_first().expect("this would match any text");
        text.match_indices(first).find_map(|(at, _)| skip(others, &text[at + first.len()..]))
    }

    fn is_in(&self, text: &str) -> bool {
        self.rest_after(text).is_some()
    }

    fn count_in(&self, text: &str) -> usize {
        std::iter::successors(self.rest_after(text), |rest| self.rest_after(rest)).count()
    }
}

impl<T: Display + ?Sized> Expected for T {}

/// Passes over each fixed piece and the value before it, and returns what is left.
fn skip<'a>(fixed: &[&str], text: &'a str) -> Option<&'a str> {
    let Some((next, others)) = fixed.split_first() else { return Some(text) };
    let longest_value = text.find('\n').unwrap_or(text.len()).min(LONGEST_VALUE);
    let mut places = text.match_indices(next).take_while(|(at, _)| *at <= longest_value);
    places.find_map(|(at, _)| skip(others, &text[at + next.len()..]))
}

/// For comparing with text that was wrapped to fit a terminal.
pub fn without_spaces(text: impl Display) -> String {
    text.to_string().split_whitespace().collect()
}

#[track_caller]
pub fn assert_says(text: &str, expected: impl Display) {
    assert!(expected.is_in(text), "no {:?} in {text:?}", expected.to_string());
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: impl Display) {
    assert!(!unwanted.is_in(text), "{:?} in {text:?}", unwanted.to_string());
}
