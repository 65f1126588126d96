//! What rotate says, by name. Tests name a message and never spell it out: its words come from the snapshot,
//! `src/rotation/wording.txt`, which a unit test keeps equal to the source.
//!
//! In the snapshot, `‹path›` stands for a value and `‹Size›` for another message. A value that a test does not give
//! with [`Expected::with`] matches any text within one line.

#![allow(dead_code, reason = "each test program and benchmark uses its own part")]

use std::fmt::{self, Debug, Display};

const SNAPSHOT: &str = include_str!("../src/rotation/wording.txt");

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
        // Phrases that other messages use
        GuessedBudget Size JustNow MinutesAgo DaysAgo HoursAgo
        // To the agent: asking for a handover
        WriteToFile HandoverPath HandoverForm GiveAsReply Context UserDecides NotRun Focus WriteNow InfoNotice
        WarnNotice ForceNotice HardNotice BeforeStopping Rewrite StillMissing ChangeNotTaken Denied LastDenial
        DeniedWhenReady Protected NoFileInPlanMode OwnHandover NotYourHandover SkillLoaded NoEarlierHandovers
        EarlierHandovers WriteAlone GiveToTool MayFinish ThenSwap ThenClear ThenUserClears ThenNothing
        KeepWorkingNotice NotSwapped NothingToHandOver OnlyMainAgent
        // To the agent: the check's answer
        Valid EndTurn WorkOn DeclareComplete CouldNotSave Warnings UnnamedEdits AbsentPaths UnnamedRunning UntypedRules
        BackReference Invalid FaultLine FixInFile FixInReply SectionMissing SectionEmpty NoFirstStep HoldsSecret
        FileTooLarge GiveAnswer ReportAndComplete SwapFollows CallToSwap FixInTool LikelySecret
        // To the agent: around a delivered handover
        TakingOver WrittenByAgent CheckItFirst AskedToResume Reconstructed TakenBefore MarkedOutdated LaterEvent
        FullTranscript EventsLeftOut LaterEvents QuotedMaterial RulesWithdrawn FirstPart LaterPart Interrupted
        FromRotate OwnNote GoOn GoalStands StopAndWait CallToStop UserCameBetween
        // To the agent: the appendix
        BranchChanged CommitChanged FileDiffers NoName MoreItems CommandPassed CommandRan CommandFailed
        ShortAppendix Drift GitHead Uncommitted EditedFiles OpenTodos WasRunning LastCommands PlanPath TranscriptPath
        NoUncommitted NoGitFacts WrittenIn PathsStartAt
        CommandExited HelperReported HelperSilent EditedBeforeSummary ReadFiles Helpers Names AppendixCut
        WorkingSetAfterCompaction
        // To the agent: the user's words
        WordsAreHistory PinnedMessagesStand AfterCompaction EarlierWordsLost WordsFileLost AsPrompt AsMidTurn AsDialog
        AsAnswer AsGoal MarkedOpen MarkedPinned WordsHeading MiddleCut WordsLeftOut
        WhenToSearch SearchByTool SearchEitherWay HasMaskedValue
        MarkedCutShort MarkedUnpinned UnpinnedIsDropped CutShortMayBeCalledOff LaterWordsMissing TranscriptTooLong
        AfterCompactionThatQuotes AfterPlan
        // Skills, the plan, lessons and answers
        CarriedByRotate SkillsAreInvoked PlanIsApproved LessonsAreOwn AnswersAreOwn ApprovesNothing PlanHasChanged
        RestIsInFile RestIsSearched LessonsLeftOut FileLesson OpenMessageCut UnknownDrops
        // What a clear would drop
        Every Cron Once SelfPaced KeepObjective RestoreSchedules CarriedSchedule RestoreTodos StillRunning WasAutopilot
        PassedObjective PassedSchedule PassedTodos PassedOn
        KeepGoal UserGoalSetAgain ChangeFolder AgentDropped GoalEnded UserGoalEnded UserAgentDropped UserFolder
        TodosLeftOut IfGoalAllows TurnNeverEnds AnswerCameLater
        // To the user: clearing
        ClearingNow ClearWaits UnderWay Cleared Unprompted DidNotClear GaveUp AnyPromptContinues OwnClearDelivers
        ResumeStillHasIt ResumeDelivers OfferClear ContinuePrompt WaitPrompt SwapDone SwapFailed ChainStopped
        ClosingReply SwapSizes Swapped
        // To the user: notices
        UserContext UserInfoNotice UserWarnNotice UserForceNotice UserHardNotice UserValid UserValidReply NoneSaved
        Outdated DeliveredFrom DeliveredWithPins DeliveredOutdated Delivered UserDrift WithheldAsOutdated
        WithheldAsTaken WithheldAsForeign NotDelivered Waiting Displaced UserInterrupted Replaced SettingsFaults
        SlowTranscript OutOfOrder Blind CallsFail UserThenSwap UserThenClear UserThenUserClears
        UserKeepWorkingNotice NextTurnSwaps
        // To the user: answers to commands
        Usage Disabled Released Dropped NothingToDrop CannotResume NoSuchNumber NoLongerKept UnknownId AmbiguousId
        NoSuchLeg
        // Pins
        PinsHold AllPins NoPinsLeft Pinned PinAdopted Unpinned NoPins NoSuchPin RemainingPins PinIsEmpty PinIsTooLong
        PinsAreFull PinHoldsSecret PinRefused PinNotAdopted PinsLeftBehind PinnedMessageRow QuotedIsTooLong
        PinnedMessagesAreFull
        // A handover from a file
        EditTaken EditRefused EditIgnored
        NoteIsFromFile ImportedApprovesNothing FileTaken FilePinTaken FilePin FilePinsLeftOut FileMissing
        FileUnreadable FileFaulty
        // Steering: help, budget, off and on, instructions
        DidYouMean NotTyped NotExported ExportExists LastAnswer
        Help BareCommand TurnedOff TurnedOn OnAgain OffForAgent BudgetIs HowToSetBudget BudgetIsCapped HowToResetBudget
        BadBudget BudgetFromChain BudgetTooSmall NoBudgetHelps FurtherSections UsersInstructions
        // The list of handovers
        NoHandovers PerhapsLive NewerVersion OlderHandovers HandoverRow ReconstructedGoal DeadSessions DeadSessionRow
        UnseenSessions UnseenSessionRow HowToResume LimitedSessions LimitedSessionRow ClearedSessions ClearedSessionRow
        // The log, and showing a handover
        LogTitle LogGoal EarlierLegsMissing LogColumns LogCommit LogFiles LogCompaction LogStep LogTotals LogCost
        PartialTotals LogLegend HowToShow ReopenLeg OtherChain FoldedLegs EndingSwap EndingOwnClear EndingUsersClear
        EndingResumed EndingRebuilt EndingPlan EndingOpen EndingPerhapsOpen EndingUsageLimit EndingClosed EndingDied
        NoWork NoSuchLog NoRowAtAll NoRow NotTakenYet DeliveryNotKept AsTakenBy ShownHandover CannotShow
        // What happens next
        HowFull HowFullComesLater HowFullIsUnknown SessionHasEnded OfferRelease LimitLearned WayOut BudgetFromRefusal WhereSet FileSets NextCannotSave LineCannotSave NextNoRoom LineNoRoom
        NextOff LineOff NextRotating LineRotating NextReady
        LineReady NextReleased LineReleased NextStopped LineStopped NextBlind LineBlind NextGuessing LineGuessing
        NextNoRotation LineNoRotation NextByItselfLater LineByItselfLater NextByItselfNow LineByItselfNow
        NextByHandLater LineByHandLater NextByHandNow LineByHandNow LineBudgetTooSmall
        // The invitation, and what it saves
        Invitation UserInvitation NextInvitedAfter LineInvitedAfter NextInvitedLater LineInvitedLater NextInvitedNow
        LineInvitedNow EstimateSaves EstimateLoses EstimateIsEven
        // The status
        NotMeasured NoBudgetYet NoBandYet StatusNoHandover CannotMeasure StatusProblem StatusUnseen BudgetFromSetting
        BudgetFromReported BudgetFromChosenWindow BudgetFromWindow BudgetFromGuess FollowedBy HandoverState
        AttemptSummary BandReleased StatusContext StatusBudget StatusBand StatusHandover StatusPin StatusAttempt
        RotatesInPlace RotatesNatively RotatesWithKeys RotatesByRespawn RotatesNotByItself AutoClearIsOff
        OtherMethodIsChosen SwapsHaveFailed FileIsNotWritable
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
        Draft Dialog RunningTurn VimNormalMode ShellMode UnknownScreen CopyMode SynchronisedPanes InputOff OtherProgram
        OtherSession HostGone Subagent BackgroundShell UserActivity Outdated Rewritten SameHandover TooManyRotations
        UnreadableObjective ObjectiveAtOdds NeedsAllowAll NoSuccessor Abandoned NotSwapped ToolNotCalled UnreadAnswer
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

/// For comparing with text that was wrapped to fit a terminal. It drops the spaces, and the bar in the demo's margin.
pub fn unwrapped(text: impl Display) -> String {
    text.to_string().replace('│', "").split_whitespace().collect()
}

#[track_caller]
pub fn assert_says(text: &str, expected: impl Display) {
    assert!(expected.is_in(text), "no {:?} in {text:?}", expected.to_string());
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: impl Display) {
    assert!(!unwanted.is_in(text), "{:?} in {text:?}", unwanted.to_string());
}
