//! Renders every message with sample values, and compares the result with `wording.txt`.
//!
//! After rewording a message, run `UPDATE_EXPECT=1 cargo test --lib wording` and read the change to that file.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::base::phrases::{age, cause, listing, timing, where_set};
use super::chain::{Compaction, HandedOn, LegEnding, LogEntry, Spending, wording as pins};
use super::chain::{MAX_PIN_CHARS, MAX_PINS, MAX_TOTAL_CHARS, Pin, PinRefusal};
use super::commands::chain_log::{ChainLog, KeptHandover, LoggedLeg};
use super::commands::{answers, log_text as log, show, status};
use super::delivery::fetching::Fetching;
use super::delivery::{DeliveredNote, ObjectiveFate, appendix, background, carried as carry_over, preface, quotes};
use super::note::{Content, Destination, Handover, warnings};
use super::size::wording::{self as sizes, size};
use super::size::{Band, Budget, ContextSize};
use super::switch::{Attempt, AttemptStage, Failure, Next, to_user as clearing};
use super::takeover::{list, offers};
use super::*;
use crate::handover::{self, Fault, FirstStep, History, MessageKind, RunningWork, UserMessage};
use crate::text::{grouped, variant_name};

mod agent {
    pub use crate::rotation::commands::answers::{skill_loaded, write_now};
    pub use crate::rotation::delivery::preface::interrupted;
    pub use crate::rotation::guard::to_agent::*;
    pub use crate::rotation::note::to_agent::*;
    pub use crate::rotation::size::wording::context;
    pub use crate::rotation::switch::to_agent::*;
}

mod user {
    pub use crate::rotation::delivery::to_user::*;
    pub use crate::rotation::events::to_user::*;
    pub use crate::rotation::guard::to_user::*;
    pub use crate::rotation::note::to_user::*;
    pub use crate::rotation::size::wording::{blind, limit_learned, way_out};
    pub use crate::rotation::switch::to_user::*;
    pub use crate::rotation::takeover::to_user::*;
}

const MINUTE: Millis = 60_000;
/// Every sample was written at time 0.
const NOW: Millis = 5 * MINUTE;
const BUDGET: Budget = Budget { tokens: 222_222, basis: Basis::Setting, warn: 144_444, force: 177_777, hard: 199_999 };
const SIZE: ContextSize = ContextSize { tokens: 111_111, budget: BUDGET };
const CHARS: usize = 3333;
const LIMIT: usize = 8888;
const COUNT: usize = 77;
const NUMBER: usize = 44;
const CAUSE: &str = "‹cause›";

#[test]
fn the_snapshot_holds_every_message() {
    let mut snapshot = Snapshot::default();
    snapshot.section("Phrases that other messages use", phrases);
    snapshot.shared = snapshot.samples.len();
    snapshot.section("To the agent: asking for a handover", requests);
    snapshot.section("To the agent: the check's answer", check_answers);
    snapshot.section("To the agent: around a delivered handover", delivery);
    snapshot.section("To the agent: the user's words", users_words);
    snapshot.section("To the agent: the appendix", appendix_lines);
    snapshot.section("To the agent: the working set", working_set_lines);
    snapshot.section("What a clear would drop", carried_over);
    snapshot.section("To the user: clearing", clears);
    snapshot.section("To the user: notices", user_notices);
    snapshot.section("To the user: answers to commands", command_answers);
    snapshot.section("Pins", pin_messages);
    snapshot.section("A handover from a file", from_file);
    snapshot.section("The list of handovers", lists);
    snapshot.section("The log, and showing a handover", log_and_show);
    snapshot.section("The status", status_rows);
    snapshot.section("What happens next", outlooks);
    let file = expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/src/rotation/wording.txt")];
    file.assert_eq(&format!("{}\n", snapshot.text.trim_end()));
}

#[derive(Default)]
struct Snapshot {
    text: String,
    /// Each sample text, and what the snapshot shows in its place.
    samples: Vec<(String, String)>,
    /// How many of the samples outlast a section.
    shared: usize,
}

impl Snapshot {
    fn section(&mut self, heading: &str, fill: fn(&mut Self)) {
        self.samples.truncate(self.shared);
        self.text += &format!("# {heading}\n\n");
        fill(self);
    }

    /// From here on, this text is shown as `‹name›`.
    fn sample(&mut self, name: &str, text: impl ToString) {
        self.samples.push((text.to_string(), format!("‹{name}›")));
    }

    fn add(&mut self, name: &str, text: impl ToString) {
        let mut samples: Vec<_> = self.samples.iter().collect();
        samples.sort_by_key(|(sample, _)| Reverse(sample.len()));
        let shown = samples.iter().fold(text.to_string(), |text, (sample, name)| text.replace(sample, name));
        self.text += &format!("[{name}]\n{}\n\n", shown.trim_end());
    }

    /// Adds a message that later ones contain.
    fn add_part(&mut self, name: &str, text: &str) {
        self.add(name, text);
        self.sample(name, text.trim_end());
    }

    /// Adds the clause that `with` has and `without` lacks. Later messages show it as `‹place›`.
    fn add_clause(&mut self, name: &str, place: &str, with: &str, without: &str) {
        let start = with.bytes().zip(without.bytes()).take_while(|(one, other)| one == other).count();
        let clause = with[start..].strip_suffix(&without[start..]).expect("the two differ in more than one clause");
        self.add(name, clause);
        self.sample(place, clause);
    }

    /// Adds each line under its own name. `_` passes over a line that is only data, or is added elsewhere.
    fn add_lines(&mut self, names: &str, text: &str) {
        let (names, lines) = (Vec::from_iter(names.split_whitespace()), Vec::from_iter(text.trim().lines()));
        assert_eq!(names.len(), lines.len(), "{names:?} for {lines:#?}");
        for (name, line) in names.into_iter().zip(lines).filter(|(name, _)| *name != "_") {
            self.add(name, line);
        }
    }
}

fn id(text: &str) -> SessionId {
    text.to_owned().try_into().unwrap()
}

fn one(item: &str) -> Vec<String> {
    vec![item.into()]
}

fn destination(as_reply: bool) -> Destination {
    Destination {
        path: "‹path›".into(),
        max_chars: LIMIT,
        instructions: Instructions::default(),
        as_reply,
        form_is_known: false,
        swaps: false,
        tool: None,
    }
}

fn git_head() -> GitHead {
    GitHead { branch: Some("‹branch›".into()), commit: Some("‹commit›".into()) }
}

fn ready() -> Handover {
    let content = Content {
        text: String::new(),
        goal: "‹goal›".into(),
        first_step: FirstStep::Work,
        project: PathBuf::new(),
        worktree: None,
        head: Some(git_head()),
        files: Vec::new(),
        written: TranscriptMark { at: 0, offset: 0 },
    };
    Handover::accept(content, None, None)
}

fn outdated() -> Handover {
    let mut handover = ready();
    handover.outdate(Cause::Prompt);
    handover
}

fn taken(mut handover: Handover) -> Handover {
    handover.deliver_to(id("bbbbbbbb"));
    handover
}

fn source(name: &str) -> Source {
    name.to_owned().try_into().unwrap()
}

fn with_budget() -> size::Size {
    let mut stored = serde_json::json!(size::Size::default());
    stored["last_budget"] = serde_json::json!(BUDGET);
    serde_json::from_value(stored).unwrap()
}

fn record() -> Record {
    Record::new(Session::new(id("aaaaaaaa"), "‹host›", PathBuf::new(), "‹path›".into()))
}

fn parcel(name: &str) -> Parcel {
    let mut record = record();
    record.work.note.handover = Some(ready());
    Parcel { source: source(name), ..Parcel::of(&record.work).unwrap() }
}

fn attempt(method: Method, stage: AttemptStage) -> Attempt {
    Attempt { method, then: AfterRotation::Wait, started_at: 0, deadline: 0, job: None, stage }
}

fn phrases(snapshot: &mut Snapshot) {
    let numbers = [
        ("tokens", SIZE.tokens),
        ("budget", BUDGET.tokens),
        ("warn", BUDGET.warn),
        ("force", BUDGET.force),
        ("hard", BUDGET.hard),
        ("chars", CHARS as u64),
        ("limit", LIMIT as u64),
        ("count", COUNT as u64),
        ("number", NUMBER as u64),
    ];
    for (name, number) in numbers {
        snapshot.sample(name, grouped(number));
    }
    snapshot.samples.push((format!("{}%", BUDGET.percent(SIZE.tokens)), "‹percent›%".into()));
    for (name, id) in [("id", "aaaaaaaa"), ("id", "r-aaaaaa"), ("taker", "bbbbbbbb")] {
        snapshot.sample(name, id);
    }

    let guessed = size(ContextSize { budget: Budget { basis: Basis::Guess, ..BUDGET }, ..SIZE });
    snapshot.add_clause("GuessedBudget", "guess", &guessed, &size(SIZE));
    snapshot.add("Size", guessed);
    snapshot.sample("Size", size(SIZE));
    for (name, unit) in [("JustNow", 0), ("MinutesAgo", MINUTE), ("DaysAgo", DAY)] {
        snapshot.add(name, age(0, COUNT as Millis * unit));
    }
    snapshot.add("HoursAgo", age(0, NUMBER as Millis * 60 * MINUTE));
    snapshot.sample("age", age(0, NOW));
    let causes = [
        Cause::Prompt,
        Cause::MidTurnMessage,
        Cause::UserShell,
        Cause::Schedule,
        Cause::Report,
        Cause::Tool("‹tool›".into()),
        Cause::FileChanged,
        Cause::Rewind,
    ];
    for each in causes {
        snapshot.add(&format!("Cause::{}", variant(&each)), cause(&each));
    }
    snapshot.sample("cause", cause(&Cause::Prompt));
}

/// The name of an enum's variant, without its values.
fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").split('(').next().unwrap().into()
}

fn requests(snapshot: &mut Snapshot) {
    let (file, reply) = (&destination(false), &destination(true));
    let swap = |tool| Destination { swaps: true, tool, ..destination(false) };
    let place = |destination: &Destination| agent::directions(destination).replace(&agent::form(LIMIT), "");
    snapshot.add_lines("WriteToFile HandoverPath", &place(file));
    snapshot.add_lines("WriteAlone _", &place(&swap(None)));
    snapshot.add("GiveToTool", place(&swap(Some("‹tool›"))));
    snapshot.add("GiveAsReply", place(reply));
    snapshot.add("CarriedByRotate", agent::CARRIED_BY_ROTATE);
    snapshot.add("HandoverForm", agent::form(LIMIT));
    let instructions = Instructions { text: "‹text›".into(), sections: one("‹name›") };
    snapshot.add_lines("FurtherSections UsersInstructions _", &agent::instructions(&instructions));
    snapshot.sample("directions", agent::directions(file));
    snapshot.add_part("Context", &agent::context(Some(SIZE)));
    snapshot.add_part("UserDecides", agent::USER_DECIDES);
    snapshot.add_part("MayFinish", agent::MAY_FINISH);
    for next in [Next::Swap, Next::Clear, Next::UserClears, Next::Nothing] {
        snapshot.add(&format!("Then{next:?}"), agent::what_follows(next));
        snapshot.sample("next", agent::what_follows(next));
    }
    snapshot.add_part("NotRun", agent::NOT_RUN);

    let with_focus = agent::write_now(None, file, "tests");
    snapshot.add_clause("Focus", "focus", &with_focus, &agent::write_now(None, file, ""));
    snapshot.add("WriteNow", with_focus);
    for (name, band) in [("Info", Band::Quiet), ("Warn", Band::Warn), ("Force", Band::Force), ("Hard", Band::Hard)] {
        snapshot.add(&format!("{name}Notice"), agent::notice(SIZE, band, Next::Swap, file));
    }
    snapshot.add("Invitation", agent::invitation(SIZE, file));
    snapshot.add("KeepWorkingNotice", agent::notice(SIZE, Band::Quiet, Next::Nothing, file));
    snapshot.add("NotSwapped", agent::not_swapped(None, &Cause::Prompt, file));
    snapshot.add("NothingToHandOver", agent::nothing_to_hand_over(file));
    snapshot.add("OnlyMainAgent", agent::ONLY_MAIN_AGENT);
    snapshot.add("BeforeStopping", agent::before_stopping(SIZE, file));
    snapshot.add("Rewrite", agent::rewrite(None, &Cause::Prompt, file));
    snapshot.add("StillMissing", agent::still_missing(file));
    snapshot.add("ChangeNotTaken", agent::change_not_taken(file));
    snapshot.add("Denied", agent::denied(SIZE, Next::Swap, file, false));
    snapshot.add("LastDenial", agent::denied(SIZE, Next::Swap, file, true));
    snapshot.add("DeniedWhenReady", agent::denied_when_ready(SIZE, file));
    snapshot.add("Protected", agent::protected(SIZE, file));
    snapshot.add("NoFileInPlanMode", agent::no_file_in_plan_mode(file));
    let with_path = agent::not_your_handover(Some(&file.path));
    snapshot.add_clause("OwnHandover", "own", &with_path, &agent::not_your_handover(None));
    snapshot.add("NotYourHandover", with_path);

    let skill_loaded = |handovers: Vec<Parcel>| {
        let handovers = handovers.into_iter().map(|parcel| list::Listed::new(parcel, None)).collect();
        let choices = list::Choices { handovers, offers: Vec::new(), older: 0 };
        agent::skill_loaded(None, file, &choices, NOW, "‹program›").replace(&agent::directions(file), "‹directions›")
    };
    snapshot.add_lines("SkillLoaded NoEarlierHandovers", &skill_loaded(Vec::new()));
    snapshot.add_lines("_ EarlierHandovers _ _", &skill_loaded(vec![parcel("aaaaaaaa")]));
}

fn check_answers(snapshot: &mut Snapshot) {
    snapshot.add("Valid", agent::valid(CHARS, LIMIT, "", ""));
    snapshot.add("EndTurn", agent::END_TURN);
    snapshot.add_part("GiveAnswer", agent::GIVE_ANSWER);
    snapshot.add("ReportAndComplete", agent::report_and_complete("‹tool›"));
    snapshot.add("SwapFollows", agent::swap_follows(None));
    snapshot.add("CallToSwap", agent::swap_follows(Some("‹tool›")));
    snapshot.add("WorkOn", agent::WORK_ON);
    snapshot.add("DeclareComplete", agent::declare_complete("‹tool›"));
    snapshot.add("CouldNotSave", agent::could_not_save(CAUSE));

    let line = 55;
    snapshot.sample("line", line);
    let findings = warnings::Findings {
        unknown_drops: one("‹items›"),
        left_out: one("‹items›"),
        absent: one("‹items›"),
        running: one("‹items›"),
        not_pinned: one("‹items›"),
        back_references: vec![(line, "‹phrase›")],
        likely_secrets: vec![(line, "‹kind›")],
    };
    let names = "Warnings UnnamedEdits AbsentPaths UnnamedRunning UntypedRules BackReference LikelySecret UnknownDrops";
    snapshot.add_lines(names, &warnings::on_write(&findings));

    let faults = [Fault { code: "", line, message: "‹fault›".into(), fix: "‹fix›".into() }];
    snapshot.add_lines("Invalid FaultLine FixInFile", &agent::invalid(&faults, &destination(false)));
    snapshot.add_lines("_ _ FixInReply", &agent::invalid(&faults, &destination(true)));
    let to_tool = Destination { tool: Some("‹tool›"), ..destination(false) };
    snapshot.add_lines("_ _ FixInTool", &agent::invalid(&faults, &to_tool));

    // The faults that tests tell apart. Their words are in `handover/fault.rs`.
    let key = ["gh", "p_", &"q7Xz2Lm9K".repeat(4)].concat();
    let faults = handover::check(&format!("# Handover\n## Goal\n## Next steps\n{key}\n"), LIMIT).err().unwrap();
    for (name, sample) in [("section", "Goal"), ("section", "Current state"), ("kind", "GitHub token")] {
        snapshot.sample(name, sample);
    }
    for (name, code) in [
        ("SectionMissing", "missing-section"),
        ("SectionEmpty", "empty-section"),
        ("NoFirstStep", "first-step"),
        ("HoldsSecret", "secret"),
    ] {
        snapshot.add(name, &faults.iter().find(|fault| fault.code == code).unwrap().message);
    }
    snapshot.add("FileTooLarge", Fault::oversized_file().message);
}

fn delivery(snapshot: &mut Snapshot) {
    let preface = |name: &str, handover: Handover, later_events: usize, asked: bool| {
        let since = vec![Activity { cause: Cause::Prompt, excerpt: "‹text›".into() }; later_events];
        let note = DeliveredNote {
            source: source(name),
            handover,
            subfolder: PathBuf::new(),
            transcript: "‹path›".into(),
            later_events: since,
            lists_unpinned_rule: false,
        };
        preface::takeover(&note, asked, NOW)
    };
    snapshot.add_lines("TakingOver WrittenByAgent CheckItFirst", &preface("aaaaaaaa", ready(), 0, false));
    snapshot.add_lines("AskedToResume Reconstructed _", &preface("r-aaaaaa", ready(), 0, true));
    let [few, many] = [1, preface::MAX_LATER_EVENTS + COUNT].map(|count| preface("a", taken(outdated()), count, true));
    snapshot.add_lines("_ _ _ TakenBefore MarkedOutdated _ LaterEvent FullTranscript", &few);
    let [short_heading, long_heading] = [&few, &many].map(|text| text.lines().nth(5).unwrap());
    snapshot.add_clause("EventsLeftOut", "left out", long_heading, short_heading);
    snapshot.add("LaterEvents", long_heading);

    let carried = CarryOver { autopilot: true, objective: Some("‹objective›".into()), ..CarryOver::default() };
    let swap = |after| preface::swap(&carried, after, ToolNames { completion: "‹tool›", schedules: "" }, &[]);
    snapshot.add_lines("FromRotate OwnNote GoOn GoalStands", &swap(AfterRotation::Continue));
    snapshot.add(
        "StopAndWait",
        preface::swap(&CarryOver::default(), AfterRotation::Wait, ToolNames::default(), &[]).lines().nth(2).unwrap(),
    );
    snapshot.add("UserCameBetween", preface::USER_CAME_BETWEEN);
    snapshot.add("CallToStop", swap(AfterRotation::Wait).lines().nth(2).unwrap().rsplit(". ").next().unwrap());

    snapshot.add("QuotedMaterial", preface::QUOTED_MATERIAL.trim());
    let fetching = Fetching { program: "‹program›".into(), session: "‹id›".into(), ..Fetching::default() };
    snapshot.add("SkillsAreInvoked", background::ON_SKILLS.trim());
    snapshot.add("PlanIsApproved", background::ON_PLAN.trim());
    snapshot.add("LessonsAreOwn", background::ON_LESSONS.trim());
    snapshot.add("AnswersAreOwn", background::ON_ANSWERS.trim());
    snapshot.add("ApprovesNothing", background::APPROVES_NOTHING.trim());
    snapshot.add("PlanHasChanged", background::PLAN_HAS_CHANGED);
    snapshot.add("RestIsInFile", background::rest_of(COUNT, Some("‹path›"), "", &fetching));
    snapshot.add("RestIsSearched", background::rest_of(COUNT, None, "‹text›", &fetching));
    snapshot.add("LessonsLeftOut", background::lessons_left_out(COUNT, &fetching).trim());
    let lesson = chain::Lesson { number: NUMBER, text: "‹text›".into(), from_file: true, is_dropped: false };
    snapshot.add("FileLesson", background::lesson_entry(&lesson).trim());
    snapshot.add("OpenMessageCut", user::OPEN_MESSAGE_IS_CUT);
    snapshot.add("RulesWithdrawn", preface::RULES_WITHDRAWN);
    snapshot.add_lines("_ FirstPart", &delivery::label("preface", 1, COUNT));
    snapshot.add("LaterPart", delivery::label("", NUMBER, COUNT));
    snapshot.add("Interrupted", agent::interrupted(&source("aaaaaaaa")));
}

fn appendix_lines(snapshot: &mut Snapshot) {
    let change = Some((Some("‹old›".into()), Some("‹new›".into())));
    let drift = appendix::Drift { branch: change.clone(), commit: change, files: one("‹path›") };
    snapshot.add_lines("BranchChanged CommitChanged FileDiffers", &drift.entries().join("\n"));
    snapshot.sample("items", drift.entries().join("; "));
    snapshot.add("NoName", appendix::name(&None));
    let listing = |count| listing("", &vec!["item".into(); count], 6);
    snapshot.add_clause("MoreItems", "more", &listing(1 + COUNT), &listing(1));

    let history = History {
        gap: Some(CAUSE),
        todos: vec![Todo::default()],
        running: vec![RunningWork::new("‹items›", "", "")],
        plan: Some("‹path›".into()),
        ..History::default()
    };
    snapshot.sample("items", Todo::default().to_string().trim());
    let text = |head, uncommitted| {
        let path = Some(PathBuf::from("‹path›"));
        let appendix = appendix::Appendix {
            history: history.clone(),
            todos_are_carried: false,
            work_is_carried: false,
            written_in: path.clone(),
            root: path.clone(),
            left_out: one("‹items›"),
            head,
            uncommitted,
            drift: drift.clone(),
            transcript: path,
            working_set: Default::default(),
            limit: 0,
        };
        appendix.text(false, |_| true)
    };
    let names = "ShortAppendix WrittenIn PathsStartAt Drift GitHead Uncommitted EditedFiles OpenTodos WasRunning \
         PlanPath TranscriptPath";
    snapshot.add_lines(names, &text(Some(git_head()), Ok(one("‹items›"))));
    snapshot.add("NoUncommitted", text(Some(git_head()), Err(CAUSE.into())).lines().nth(5).unwrap());
    snapshot.add("NoGitFacts", text(None, Err(CAUSE.into())).lines().nth(4).unwrap());
}

fn working_set_lines(snapshot: &mut Snapshot) {
    use super::delivery::working_set::{self, Untold};
    use crate::working_set::{Command, Helper, Outcome};

    snapshot.sample("code", 7654);
    let outcomes = [Outcome::Passed, Outcome::Unknown, Outcome::Failed(None), Outcome::Failed(Some(7654))];
    let commands = Vec::from(outcomes.map(|outcome| Command { text: "‹command›".into(), outcome }));
    let items = Vec::from_iter(commands.iter().map(|command| working_set::command(command, 100)));
    snapshot.add_lines("CommandPassed CommandRan CommandFailed CommandExited", &items.join("\n"));
    snapshot.sample("items", items.join("; "));
    let helpers =
        [Some("‹query›".into()), None].map(|report| Helper { id: Some("‹helper›".into()), task: None, report });
    let items = Vec::from_iter(helpers.iter().map(working_set::helper));
    snapshot.add_lines("HelperReported HelperSilent", &items.join("\n"));
    snapshot.sample("items", items.join("; "));
    let set =
        Untold {
            edited: one("‹items›"), read: one("‹items›"), commands, helpers: helpers.into(), names: Vec::new()
        };
    snapshot.add_lines("EditedBeforeSummary ReadFiles LastCommands Helpers", &set.text(10_000, 0, ""));
    snapshot.add("Names", working_set::NAMES.trim_end());
    snapshot.add("AppendixCut", appendix::WAS_CUT.trim_end());
    snapshot.add("WorkingSetAfterCompaction", working_set::AFTER_COMPACTION);
}

fn users_words(snapshot: &mut Snapshot) {
    let pinned = quotes::Marks { pin: Some(NUMBER), ..Default::default() };
    let unpinned = quotes::Marks { was_unpinned: true, ..Default::default() };
    let cut_short = quotes::Marks { was_cut_short: true, ..Default::default() };
    let preface = quotes::ARE_HISTORY.to_owned()
        + &quotes::legend(
            &[pinned, unpinned, cut_short]
                .map(|marks| quotes::Quote { message: UserMessage::undated("", false), marks }),
        );
    snapshot.add_lines("WordsAreHistory PinnedMessagesStand UnpinnedIsDropped CutShortMayBeCalledOff", &preface);
    snapshot.add("LaterWordsMissing", preface::LATER_ARE_MISSING.trim());
    snapshot.add("TranscriptTooLong", user::TRANSCRIPT_IS_TOO_LONG);
    snapshot.add("AfterCompaction", preface::after_compaction(false));
    snapshot.add("AfterCompactionThatQuotes", preface::after_compaction(true));
    snapshot.add("AfterPlan", preface::AFTER_PLAN);
    snapshot.add("EarlierWordsLost", preface::EARLIER_ARE_LOST.trim());
    snapshot.add("WordsFileLost", user::FILE_IS_LOST);
    for (name, kind) in [
        ("AsPrompt", MessageKind::Prompt),
        ("AsMidTurn", MessageKind::MidTurn),
        ("AsDialog", MessageKind::Dialog("‹call›".into())),
        ("AsAnswer", MessageKind::Answer("‹question›".into())),
        ("AsGoal", MessageKind::Goal),
    ] {
        snapshot.add(name, quotes::occasion(&kind));
    }
    snapshot.sample("occasion", quotes::occasion(&MessageKind::Prompt));
    let by_shell = Fetching { program: "‹program›".into(), session: "‹session›".into(), ..Fetching::default() };
    let by_tool = |tool| Fetching { tool, ..by_shell.clone() };
    snapshot.add("WhenToSearch", by_shell.when_to_search().trim());
    snapshot.add("SearchByTool", by_tool(super::SearchTool::Offered("‹tool›".into())).when_to_search().trim());
    snapshot.add("SearchEitherWay", by_tool(super::SearchTool::Expected("‹tool›".into())).when_to_search().trim());
    let masked = UserMessage { at: Some(0), ..UserMessage::undated("[redacted password]", false) };
    let on_mask = by_tool(super::SearchTool::Offered("‹tool›".into())).on_masks([&masked].into_iter());
    snapshot.add("HasMaskedValue", on_mask.trim().replace(&masked.address(), "‹address›").replace(" 1 ", " ‹number› "));
    let heading = |is_open, marks, limit| {
        let message = UserMessage { is_open, ..UserMessage::undated(&"x".repeat(COUNT + 2), false) };
        let address = message.address();
        let running = quotes::Quote { message: UserMessage::undated("", true), marks: quotes::Marks::default() };
        let mut all = vec![quotes::Quote { message, marks }];
        all.extend((limit == 0).then_some(running));
        let text = quotes::shown(&all, limit, limit, &by_shell).own;
        let key = text[4..10].to_owned();
        let run = format!("{address}-{}", &address[5..]);
        text.replace(&run, "‹address›").replace(&address, "‹address›").replace(&key, "‹key›").replace(" 1", " ‹number›")
    };
    let whole = usize::MAX;
    let unmarked = quotes::Marks::default();
    let plain = heading(false, unmarked, whole);
    snapshot.add_clause("MarkedOpen", "open", &heading(true, unmarked, whole), &plain);
    snapshot.add_clause("MarkedCutShort", "cut short", &heading(true, cut_short, whole), &plain);
    snapshot.add_clause("MarkedPinned", "pinned", &heading(false, pinned, whole), &plain);
    snapshot.add_clause("MarkedUnpinned", "unpinned", &heading(false, unpinned, whole), &plain);
    snapshot.add_lines("WordsHeading _", &heading(true, pinned, whole));
    snapshot.add_lines("_ _ MiddleCut _", &heading(false, unmarked, 82));
    snapshot.add("WordsLeftOut", heading(false, unmarked, 0));
}

fn carried_over(snapshot: &mut Snapshot) {
    let every = Timing::Every(90 * MINUTE);
    snapshot.sample("interval", "90m");
    snapshot.sample("delay", "2h");
    for each in [&every, &Timing::Cron("‹expression›".into()), &Timing::Once(120 * MINUTE), &Timing::SelfPaced] {
        snapshot.add(&variant(each), timing(each, 0));
    }
    snapshot.sample("timing", timing(&every, 0));

    let (objective, schedules) =
        (Some("‹objective›".into()), vec![Schedule { timing: every, prompt: "‹prompt›".into() }]);
    let todo =
        Todo { id: "a".into(), title: "b".into(), description: None, status: "c".into(), depends_on: Vec::new() };
    let all = CarryOver {
        autopilot: true,
        objective,
        schedules,
        todos: vec![todo.clone()],
        surviving: vec![RunningWork::new("", "", "‹task›")],
        ..CarryOver::default()
    };
    let tools = ToolNames { completion: "‹tool›", schedules: "‹tool›" };
    snapshot.add_lines(
        "KeepObjective _ RestoreSchedules CarriedSchedule StillRunning _ RestoreTodos _ WasAutopilot",
        &carry_over::to_agent(&all, ObjectiveFate::IsPassedOn, tools, 0, usize::MAX),
    );
    let goal = CarryOver { objective: all.objective.clone(), ..CarryOver::default() };
    snapshot.add_lines("KeepGoal _", &carry_over::to_agent(&goal, ObjectiveFate::GoalIsSetAgain, tools, 0, usize::MAX));
    snapshot.add("UserGoalSetAgain", &carry_over::to_user(&goal, ObjectiveFate::GoalIsSetAgain, 0)[0]);
    let lost = CarryOver { agent: Some("‹agent›".into()), shell_folder: Some("‹folder›".into()), ..goal };
    let text = carry_over::to_agent(&lost, ObjectiveFate::GoalHasEnded, tools, 0, usize::MAX);
    snapshot.add_lines("ChangeFolder _ AgentDropped _ GoalEnded _", &text);
    let lines = carry_over::to_user(&lost, ObjectiveFate::GoalHasEnded, 0);
    snapshot.add_lines("UserGoalEnded UserAgentDropped UserFolder", &lines.join("\n"));
    let many =
        CarryOver {
            todos: vec![todo.clone(); COUNT], todo_folder: Some("‹folder›".into()), ..CarryOver::default()
        };
    snapshot.add_lines("_ TodosLeftOut", &carry_over::to_agent(&many, ObjectiveFate::IsPassedOn, tools, 0, 0));

    let line =
        carry_over::to_user(&CarryOver { todos: vec![todo; COUNT], ..all }, ObjectiveFate::IsPassedOn, 0).remove(0);
    let items = line.split_once(": ").unwrap().1.trim_end_matches('.');
    snapshot.add_lines("PassedObjective PassedSchedule PassedTodos", &items.replace("; ", "\n"));
    snapshot.sample("items", items);
    snapshot.add("PassedOn", &line);
}

fn clears(snapshot: &mut Snapshot) {
    use Obstacle::*;
    #[rustfmt::skip]
    let obstacles = [
        Draft, Dialog, RunningTurn, VimNormalMode, ShellMode, UnknownScreen, CopyMode, SynchronisedPanes, InputOff,
        OtherProgram, OtherSession, HostGone, Subagent, BackgroundShell, UserActivity, Outdated(Cause::Prompt),
        Rewritten, SameHandover, TooManyRotations, UnreadableObjective, ObjectiveAtOdds, NeedsAllowAll, NoSuccessor,
        Abandoned, NotSwapped, ToolNotCalled, UnreadAnswer,
    ];
    for obstacle in obstacles {
        snapshot.add(&format!("Obstacle::{}", variant(&obstacle)), clearing::obstacle(&obstacle));
    }
    let any = || Fault(CAUSE.into());
    snapshot.sample("seconds", 66);
    snapshot.add("ClearingNow", clearing::starting(None, 0));
    snapshot.add("IfGoalAllows", clearing::IF_GOAL_ALLOWS);
    snapshot.add("TurnNeverEnds", clearing::TURN_NEVER_ENDS);
    snapshot.add("AnswerCameLater", clearing::ANSWER_CAME_LATER);
    snapshot.add("ClearWaits", clearing::starting(Some(&any()), 66_000));
    snapshot.add("UnderWay", clearing::outcome(&attempt(Method::Keys, AttemptStage::Ordered)));
    for (name, method) in [("Cleared", Method::Keys), ("SwapDone", Method::InPlace)] {
        snapshot.add(name, clearing::outcome(&attempt(method, AttemptStage::Delivered { prompt_ordered: true })));
    }
    snapshot.add("SwapFailed", clearing::swap_failed(&Failure::Stopped(any())));
    snapshot.add("ChainStopped", user::chain_stopped(&any(), &Settings::default()));
    snapshot.add("ClosingReply", user::closing_reply("‹reply›"));
    let news = SwapNews { tokens_before: Some(BUDGET.force), first_step: "‹step›".into() };
    let line = user::swapped(&news, Some(SIZE.tokens), Some(&source("aaaaaaaa")));
    let with_sizes = line.replace(&grouped(BUDGET.force), "‹before›").replace(&grouped(SIZE.tokens), "‹after›");
    let without = user::swapped(&SwapNews { tokens_before: None, ..news }, None, Some(&source("aaaaaaaa")));
    snapshot.add_clause("SwapSizes", "sizes", &with_sizes, &without);
    snapshot.add("Swapped", with_sizes);

    let (unprompted, stopped) = (Failure::Unprompted(any()), Failure::Stopped(any()));
    for (name, failure) in [("Unprompted", &unprompted), ("DidNotClear", &stopped), ("GaveUp", &Failure::GaveUp(any()))]
    {
        snapshot.add(name, clearing::what_failed(failure));
    }
    for (name, failure, is_ready) in [
        ("AnyPromptContinues", &unprompted, false),
        ("OwnClearDelivers", &stopped, true),
        ("ResumeStillHasIt", &stopped, false),
        ("ResumeDelivers", &Failure::Stopped(HostGone), true),
    ] {
        snapshot.sample("outcome", clearing::what_failed(failure));
        snapshot.add(name, clearing::failed(failure, is_ready));
    }
    snapshot.add("OfferClear", user::OFFER_CLEAR);
    snapshot.add("ContinuePrompt", AfterRotation::Continue.first_prompt());
    snapshot.add("WaitPrompt", AfterRotation::Wait.first_prompt());
}

fn user_notices(snapshot: &mut Snapshot) {
    snapshot.add_part(
        "UserContext",
        user::notice(SIZE, Band::Quiet, Next::Swap, false).split_inclusive(". ").next().unwrap(),
    );
    for (name, band) in [("Info", Band::Quiet), ("Warn", Band::Warn), ("Force", Band::Force), ("Hard", Band::Hard)] {
        let notice = user::notice(SIZE, band, Next::Swap, false);
        snapshot.add(&format!("User{name}Notice"), notice.replace(user::what_follows(Next::Swap), "‹next›"));
    }
    for next in [Next::Swap, Next::Clear, Next::UserClears] {
        snapshot.add(&format!("UserThen{next:?}"), user::what_follows(next));
    }
    snapshot.add("UserKeepWorkingNotice", user::notice(SIZE, Band::Quiet, Next::Nothing, false));
    let [with, without] = [true, false].map(|hears| user::notice(SIZE, Band::Force, Next::Swap, hears));
    snapshot.add_clause("OfferRelease", "release", &with, &without);
    snapshot.sample("limit", grouped(LIMIT as u64));
    snapshot.add("LimitLearned", user::limit_learned(LIMIT as u64));
    snapshot.add("WayOut", user::way_out(&id("aaaaaaaa")));
    snapshot.add("UserInvitation", user::invitation(SIZE));
    snapshot.add("NextTurnSwaps", user::next_turn_swaps(SIZE));
    snapshot.add("UserValid", user::valid(CHARS));
    snapshot.add("UserValidReply", user::valid_from_reply(CHARS));
    snapshot.add("NoneSaved", user::NONE_SAVED);
    snapshot.add("Outdated", user::outdated(&Cause::Prompt));

    let (source, plain, tokens) = (&id("aaaaaaaa"), user::delivered(&ready(), None, 0), Some(SIZE.tokens));
    snapshot.add_clause("DeliveredFrom", "source", &user::delivered(&ready(), tokens, 0), &plain);
    snapshot.add_clause("DeliveredWithPins", "pins", &user::delivered(&ready(), None, COUNT), &plain);
    snapshot.add_clause("DeliveredOutdated", "outdated", &user::delivered(&outdated(), None, 0), &plain);
    snapshot.add("Delivered", user::delivered(&outdated(), tokens, COUNT));
    snapshot.add("UserDrift", user::drifted(&one("‹items›")));
    snapshot.add("WithheldAsOutdated", user::withheld(source, &outdated()));
    snapshot.add("WithheldAsTaken", user::withheld(source, &taken(ready())));
    snapshot.add("WithheldAsForeign", user::withheld(source, &ready()));
    snapshot.add("NotDelivered", user::not_delivered(CAUSE));
    snapshot.add("Waiting", user::waiting(&Source::Live(source.clone()), &ready(), NOW));
    snapshot.add("Displaced", user::DISPLACED);
    snapshot.add("UserInterrupted", user::interrupted(&Source::Live(source.clone())));

    snapshot.add("Replaced", user::REPLACED);
    snapshot.add("SettingsFaults", user::settings_faults(&one("‹items›")));
    snapshot.sample("workable", "330k");
    snapshot.add("BudgetTooSmall", sizes::budget_too_small(SIZE.tokens, BUDGET, Some(330_000), &Settings::default()));
    snapshot.add("NoBudgetHelps", sizes::budget_too_small(SIZE.tokens, BUDGET, None, &Settings::default()));
    snapshot.sample("megabytes", 555);
    snapshot.add("SlowTranscript", user::slow_transcript(555_000_000));
    snapshot.add("OutOfOrder", user::out_of_order(CAUSE));
    snapshot.add("Blind", user::blind(CAUSE));
    snapshot.add("CallsFail", user::calls_fail(CAUSE));
}

fn command_answers(snapshot: &mut Snapshot) {
    snapshot.add("Usage", answers::NO_SUCH_ACTION);
    snapshot.add_lines("Help _ BareCommand", &answers::help("‹actions›"));
    snapshot.add("DidYouMean", answers::did_you_mean("‹usage›"));
    snapshot.add("NotTyped", answers::NOT_TYPED);
    snapshot.add("NotExported", commands::export::not_exported(CAUSE));
    snapshot.add("ExportExists", commands::export::exists_already(Path::new("‹path›")));
    snapshot.add("TurnedOff", answers::TURNED_OFF);
    snapshot.add("TurnedOn", answers::TURNED_ON);
    snapshot.add("OnAgain", answers::ON_AGAIN);
    snapshot.add("OffForAgent", answers::OFF_FOR_AGENT);
    snapshot.sample("basis", sizes::budget_and_basis(BUDGET));
    snapshot.sample("asked", grouped(999_999));
    snapshot.add_lines("BudgetIs HowToSetBudget", &answers::budget(BUDGET, None, &Settings::default()));
    snapshot
        .add_lines("BudgetIsCapped HowToResetBudget", &answers::budget(BUDGET, Some(999_999), &Settings::default()));
    snapshot.add("BadBudget", answers::bad_budget(CAUSE));
    snapshot.add("Disabled", user::disabled(&Settings::default()));
    let from_file = Settings {
        sources: vec![("‹key›", SettingSource::ProjectFile("‹file›".into()))],
        ..Settings::default()
    };
    snapshot.add("WhereSet", where_set("‹key›", &from_file));
    snapshot.add("FileSets", status::sources(&from_file).trim_start());
    snapshot.add("Released", answers::RELEASED);
    snapshot.add("Dropped", answers::DROPPED);
    snapshot.add("NothingToDrop", answers::NOTHING_TO_DROP);
    snapshot.add("CannotResume", user::cannot_resume(CAUSE));
    snapshot.add("NoSuchNumber", user::no_number(NUMBER));
    snapshot.add("NoLongerKept", user::gone(&source("aaaaaaaa")));
    snapshot.add("UnknownId", IdError::Unknown("‹prefix›".into()));
    snapshot.add("AmbiguousId", IdError::Ambiguous("‹prefix›".into(), COUNT));
    snapshot.add("NoSuchLeg", IdError::NoSuchLeg("‹prefix›".into()));
}

fn pin_messages(snapshot: &mut Snapshot) {
    let rule = "‹rule›";
    snapshot.add_part("PinsHold", pins::STANDING);
    snapshot.add("AllPins", pins::restated(false));
    snapshot.add("NoPinsLeft", pins::restated(true));
    snapshot.add("Pinned", pins::pinned(NUMBER, rule));
    snapshot.add("PinAdopted", pins::adopted(NUMBER, "‹before›‹rule›‹after›", rule));
    snapshot.add("PinsLeftBehind", pins::left_behind(COUNT));
    let pin = |quote| [Pin { text: rule.into(), quote, from_file: false }];
    snapshot.add("PinnedMessageRow", pins::numbered(&pin(Some(String::new()))).replace("1.", "‹number›."));
    snapshot.add_lines("Unpinned NoPins", &pins::unpinned(rule, &[]));
    snapshot.add_lines("NoSuchPin RemainingPins _", &pins::no_such_pin(&pin(None)));

    for (name, limit) in [("count", MAX_PINS), ("limit", MAX_PIN_CHARS), ("limit", MAX_TOTAL_CHARS)] {
        snapshot.sample(name, grouped(limit as u64));
    }
    snapshot.add("PinIsEmpty", pins::reason(&PinRefusal::Empty));
    snapshot.add("PinIsTooLong", pins::reason(&PinRefusal::TooLong));
    snapshot.add("PinsAreFull", pins::reason(&PinRefusal::Full));
    snapshot.add("QuotedIsTooLong", pins::reason(&PinRefusal::MessageTooLong));
    snapshot.add("PinnedMessagesAreFull", pins::reason(&PinRefusal::MessagesFull(LIMIT)));
    snapshot.add("PinHoldsSecret", pins::reason(&PinRefusal::Secret("‹kind›")));
    snapshot.sample("cause", pins::reason(&PinRefusal::Empty));
    snapshot.add("PinRefused", pins::refused(&PinRefusal::Empty));
    snapshot.add("PinNotAdopted", pins::not_adopted(rule, &PinRefusal::Empty));
}

fn from_file(snapshot: &mut Snapshot) {
    let file = Path::new("‹path›");
    snapshot.add("EditTaken", user::edit_taken(file));
    snapshot.add("EditRefused", user::edit_refused(file));
    snapshot.add("EditIgnored", user::edit_ignored(file));
    snapshot.add("NoteIsFromFile", preface::FROM_FILE);
    snapshot.add("ImportedApprovesNothing", preface::NOT_THE_USERS.trim());
    snapshot.add("FileTaken", user::taken(file, COUNT));
    snapshot.add("FilePinTaken", user::pinned_from_file(NUMBER, "‹rule›"));
    let pin = Pin { text: "‹rule›".into(), quote: None, from_file: true };
    snapshot.add("FilePin", format!("{}{}", pins::source(&pin), pin.text));
    snapshot.sample("cause", pins::reason(&PinRefusal::Empty));
    snapshot.add("FilePinsLeftOut", user::pins_left_out(COUNT, &PinRefusal::Empty));
    snapshot.add("FileMissing", user::missing(file));
    snapshot.add("FileUnreadable", user::unreadable(file, CAUSE));
    let fault = Fault { line: NUMBER, message: CAUSE.into(), ..Fault::oversized_file() };
    snapshot.add("FileFaulty", user::faulty(file, &[fault]));
}

fn lists(snapshot: &mut Snapshot) {
    snapshot.add("NoHandovers", list::NO_HANDOVERS);
    snapshot.add_part("PerhapsLive", list::PERHAPS_LIVE);
    snapshot.add("NewerVersion", list::from_newer_version(&[source("aaaaaaaa")]).unwrap());
    for (name, sample) in [("number", "1"), ("number", "2"), ("number", "3"), ("state", ready().state_name())] {
        snapshot.sample(name, sample);
    }
    snapshot.sample("number", "4");
    snapshot.sample("number", "5");
    let endings = [offers::Ending::UsageLimit, offers::Ending::Died, offers::Ending::Unseen, offers::Ending::Cleared];
    let offer = |ending| {
        let (host, first_prompt) = ("‹host›".into(), "‹prompt›".into());
        offers::Offer { id: id("aaaaaaaa"), host, last_active: 0, first_prompt, ending }
    };
    let [all_shown, some_older] = [0, COUNT].map(|older| {
        let (handovers, offers) = (vec![list::Listed::new(parcel("r-aaaaaa"), None)], Vec::from(endings.map(offer)));
        list::resume_list(&list::Choices { handovers, offers, older }, NOW)
    });
    snapshot.add_clause("OlderHandovers", "older", &some_older, &all_shown);
    let names = "HandoverRow ReconstructedGoal LimitedSessions LimitedSessionRow _ DeadSessions DeadSessionRow _ \
        UnseenSessions UnseenSessionRow _ ClearedSessions ClearedSessionRow _ HowToResume";
    snapshot.add_lines(names, &some_older);
}

fn outlooks(snapshot: &mut Snapshot) {
    use super::guard::outlook::Invited;
    use super::guard::outlook::Outlook::*;
    let mut session = record();
    session.work.size = with_budget();
    let percent = BUDGET.percent(SIZE.tokens);
    snapshot.sample("percent", percent);
    snapshot.sample("obstacle", clearing::obstacle(&Obstacle::SameHandover));
    for (name, tokens, liveness, problems) in [
        ("HowFull", Some(SIZE.tokens), Liveness::Running, Vec::new()),
        ("HowFullComesLater", None, Liveness::Running, Vec::new()),
        ("HowFullIsUnknown", None, Liveness::Running, one("‹problem›")),
        ("SessionHasEnded", None, Liveness::Ended, Vec::new()),
    ] {
        snapshot.add(name, status::how_full(&session, &status::Overview { leg: 1, tokens, liveness, problems }));
    }
    for (name, outlook) in [
        ("Off", Off),
        ("CannotSave", CannotSave(CAUSE.into())),
        ("NoRoom", NoRoom),
        ("Rotating", Rotating),
        ("Ready", Ready),
        ("Released", Released),
        ("Stopped", Stopped(Obstacle::SameHandover)),
        ("Blind", Blind),
        ("Guessing", Guessing),
        ("NoRotation", NoRotation),
        ("InvitedAfter", Invitation(Invited::After(SIZE.tokens), NUMBER as u64)),
        ("InvitedLater", Invitation(Invited::At(percent), NUMBER as u64)),
        ("InvitedNow", Invitation(Invited::Now, NUMBER as u64)),
        ("ByItselfLater", Handover { at_percent: Some(percent), by_itself: true }),
        ("ByItselfNow", Handover { at_percent: None, by_itself: true }),
        ("ByHandLater", Handover { at_percent: Some(percent), by_itself: false }),
        ("ByHandNow", Handover { at_percent: None, by_itself: false }),
    ] {
        snapshot.add(&format!("Next{name}"), outlook.in_full());
        snapshot.add(&format!("Line{name}"), outlook.in_brief());
    }
    snapshot.add("LineBudgetTooSmall", super::guard::outlook::BUDGET_IS_TOO_SMALL);
}

fn log_and_show(snapshot: &mut Snapshot) {
    let entry = |session: &str, ending| LogEntry {
        earlier: Vec::new(),
        follows_gap: false,
        session: id(session),
        leg: 1,
        host: "‹host›".into(),
        began: None,
        ended: None,
        spending: None,
        compactions: Vec::new(),
        commits: None,
        files: None,
        handed_on: None,
        ending,
        transcript: None,
        made_at: None,
    };
    let handed_on =
        HandedOn { id: source("aaaaaaaa"), written: 0, goal: "‹goal›".into(), first_step: "‹step›".into() };
    let known = LogEntry {
        began: Some(0),
        ended: Some(NOW),
        spending: Some(Spending {
            calls: 30,
            subagent_calls: 9,
            input: 900,
            cached: 810,
            output: 60,
            ..Spending::default()
        }),
        compactions: vec![Compaction { at: 0, tokens_before: 500 }],
        commits: Some(vec![Commit { at: 0, hash: "‹commit›".into(), subject: "‹subject›".into() }]),
        files: Some(one("‹path›")),
        handed_on: Some(handed_on),
        ..entry("aaaaaaaa", LegEnding::UsersClear)
    };
    let kept = Some(KeptHandover { state: "delivered", taker: Some(id("bbbbbbbb")) });
    let unknown = || LoggedLeg { entry: entry("bbbbbbbb", LegEnding::Open), kept: None };
    let text = |legs, other: Option<&SessionId>| {
        let chain = ChainLog {
            project: "‹project›".into(),
            legs,
            has_gap: true,
            not_rotated: None,
            last_answer: None,
            saving_percent: None,
        };
        log::text(&chain, false, other, Place::Host, &jiff::tz::TimeZone::UTC)
    };
    let whole = text(vec![LoggedLeg { entry: known, kept }, unknown()], Some(&id("aaaaaaaa")));
    let names = "LogTitle LogGoal EarlierLegsMissing _ LogColumns _ _ LogCommit LogFiles LogCompaction LogStep _ _ _ \
                 LogTotals LogCost PartialTotals LogLegend HowToShow ReopenLeg OtherChain";
    snapshot.add_lines(names, &whole.replace("leg 1", "leg ‹number›").replace("leg 2", "leg ‹number›"));
    let long = text((0..COUNT + log::DETAILED_LEGS).map(|_| unknown()).collect(), None);
    snapshot.add("FoldedLegs", long.lines().last().unwrap());
    use LegEnding::*;
    for each in [Swap, OwnClear, UsersClear, Resumed, Rebuilt, Plan, Open, PerhapsOpen, UsageLimit, Closed, Died] {
        snapshot.add(&format!("Ending{each:?}"), log::ending(each));
    }
    snapshot.add("LastAnswer", log::last_answer("‹answer›", ""));
    for (name, percent) in [("Saves", NUMBER as f64), ("Loses", -(NUMBER as f64)), ("IsEven", 0.0)] {
        snapshot.add(&format!("Estimate{name}"), super::commands::savings::estimate_line(percent));
    }
    snapshot.add("NoWork", log::NO_WORK);
    snapshot.add("NoSuchLog", log::no_such_session(CAUSE));

    snapshot.add("NoRowAtAll", list::no_row(1, 0));
    snapshot.add("NoRow", list::no_row(NUMBER, COUNT));
    snapshot.add("NotTakenYet", show::delivery(&ready()).unwrap_err());
    snapshot.add("DeliveryNotKept", show::delivery(&taken(ready())).unwrap_err());
    snapshot.add("AsTakenBy", show::as_taken_by(&id("bbbbbbbb")));
    snapshot.add("ShownHandover", show::answer(&parcel("aaaaaaaa"), false, NOW).unwrap());
    snapshot.add("CannotShow", show::cannot_show(CAUSE));
}

fn status_rows(snapshot: &mut Snapshot) {
    let text = |session: &Record, tokens, liveness, problems| {
        status::rows(session, &status::Overview { leg: 1, tokens, liveness, problems }, None, NOW)
    };
    let mut session = record();
    let names = "NotMeasured NoBudgetYet NoBandYet StatusNoHandover";
    snapshot.add_lines(names, &text(&session, None, Liveness::Running, Vec::new()));
    let names = "CannotMeasure _ _ _ StatusProblem StatusUnseen";
    snapshot.add_lines(names, &text(&session, None, Liveness::Unknown, one("‹problem›")));

    for basis in [
        Basis::Setting,
        Basis::Chain,
        Basis::Reported,
        Basis::ChosenWindow,
        Basis::Window,
        Basis::Refusal,
        Basis::Guess,
    ] {
        snapshot.add(&format!("BudgetFrom{basis:?}"), sizes::budget_and_basis(Budget { basis, ..BUDGET }));
    }
    snapshot.sample("basis", sizes::budget_and_basis(BUDGET));
    snapshot.sample("band", variant_name(&Band::Quiet));
    snapshot.sample("state", outdated().state_name());
    snapshot.sample("number", 1);
    let [as_outdated, as_taken] = [taken(outdated()), taken(ready())].map(|handover| user::state(&handover, NOW));
    snapshot.add_clause("FollowedBy", "followed by", &as_outdated, &as_taken);
    snapshot.add_part("HandoverState", &user::state(&outdated(), NOW));

    for (name, method) in [
        ("InPlace", Some(Method::InPlace)),
        ("Natively", Some(Method::Native)),
        ("WithKeys", Some(Method::Keys)),
        ("ByRespawn", Some(Method::Respawn)),
        ("NotByItself", None),
    ] {
        snapshot.add(&format!("Rotates{name}"), user::method(method));
    }
    snapshot.add("AutoClearIsOff", user::AUTO_CLEAR_IS_OFF);
    snapshot.add("OtherMethodIsChosen", user::OTHER_METHOD_IS_CHOSEN);
    snapshot.add("SwapsHaveFailed", user::SWAPS_HAVE_FAILED);
    snapshot.add("FileIsNotWritable", user::FILE_IS_NOT_WRITABLE);

    let attempt = attempt(Method::Respawn, AttemptStage::Ordered);
    snapshot.sample("method", variant_name(&attempt.method));
    snapshot.sample("outcome", clearing::outcome(&attempt));
    snapshot.add_part("AttemptSummary", &user::attempt(&attempt, NOW));

    session.work.size = with_budget();
    session.work.note.handover = Some(outdated());
    session.switch.attempts = serde_json::from_value(serde_json::json!([attempt])).unwrap();
    assert!(session.work.chain.pins.pin_by_command("‹rule›").is_ok());
    let guarded = text(&session, Some(SIZE.tokens), Liveness::Running, Vec::new());
    session.work.session.lifecycle.release();
    let released = text(&session, Some(SIZE.tokens), Liveness::Running, Vec::new());
    snapshot.add_clause("BandReleased", "released", &released, &guarded);
    snapshot.add_lines("StatusContext StatusBudget StatusBand StatusHandover StatusPin StatusAttempt", &released);
}
