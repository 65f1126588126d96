//! The appendix: facts from the transcript and from git that are delivered with a handover. Each entry has its own
//! limit on length, so that a long one cannot crowd out the others.

use std::path::{Path, PathBuf};

use super::parcel::Parcel;
use super::working_set::{self, Untold};
use crate::handover::{Claims, History, secrets};
use crate::rotation::base::phrases::listing;
use crate::rotation::base::{Facts, GitHead, Source, inert};
use crate::rotation::note::{Content, left_out};
use crate::rotation::work::Work;
use crate::text::excerpt;
use crate::working_set::WorkingSet;

pub const WAS_CUT: &str = "Files, commands and names were cut here to make room. rotate's search has the rest.\n";
/// With less room than this, the working set is left out.
const LEAST_ROOM: usize = 1000;

/// It leaves out what the handover already says.
#[derive(Clone)]
pub struct Appendix {
    pub history: History,
    /// The todos and the running work in `history` are those that were noted with the handover.
    pub todos_are_carried: bool,
    pub work_is_carried: bool,
    /// Where the writer's host was started, if that is not the root of the taker's project.
    pub written_in: Option<PathBuf>,
    /// The worktree that the facts describe, if the taker's host was not started at its root.
    pub root: Option<PathBuf>,
    /// The edited files that the handover does not mention.
    pub left_out: Vec<String>,
    pub head: Option<GitHead>,
    /// The error says why git did not list them.
    pub uncommitted: Result<Vec<String>, String>,
    pub drift: Drift,
    pub transcript: Option<PathBuf>,
    pub working_set: Untold,
    /// The working set gets what the other entries leave of this.
    pub limit: usize,
}

impl Appendix {
    pub fn gather(parcel: &Parcel, mut history: History, taker: &Work, facts: Facts) -> Self {
        let limit = working_set::limit(taker, facts);
        let taker = &taker.session;
        let content = parcel.content();
        let carry_over = parcel.handover.carry_over();
        let todos_are_carried = !carry_over.todos.is_empty();
        let work_is_carried = !carry_over.surviving.is_empty();
        if todos_are_carried {
            history.todos = carry_over.todos.clone();
        }
        if work_is_carried {
            history.running = carry_over.surviving.clone();
        }
        history.messages.clear();
        history.todos.retain(|todo| !content.text.contains(&todo.title));
        history.running.retain(|work| !work.is_named_in(&content.text));

        let claims = Claims::of(&content.text);
        let root = content.worktree.as_deref().filter(|worktree| facts.exists(worktree)).unwrap_or(&taker.project);
        let mut set = working_set_of(parcel, facts);
        // The history is better, since it has the subagents' edits too. But a leg that has ended has none.
        let own_edits = std::mem::take(&mut set.edited);
        if matches!(parcel.source, Source::Leg(..)) {
            let folder = content.root().join(&parcel.subfolder);
            history.edits = own_edits.iter().rev().map(|file| folder.join(file)).collect();
        }
        let edited = left_out(content, &claims, &history.edits);
        let uncommitted = facts.history.uncommitted_files(root).map(|files| {
            let paths: Vec<_> = files.iter().rev().map(|file| content.root().join(file)).collect();
            let mut unnamed = left_out(content, &claims, &paths);
            unnamed.retain(|file| !edited.contains(file));
            unnamed
        });
        // A project that has been moved is still the same one.
        let project = if facts.exists(&content.project) { &content.project } else { &taker.project };
        let written_in: PathBuf = project.join(&parcel.subfolder).components().collect();
        Self {
            history,
            todos_are_carried,
            work_is_carried,
            written_in: (written_in != taker.project).then_some(written_in),
            root: (root != taker.start_folder()).then(|| root.to_owned()),
            left_out: edited,
            head: facts.history.git_head(root),
            uncommitted,
            drift: Drift::since(content, root, facts),
            transcript: parcel.writer.as_ref().map(|session| session.transcript.clone()),
            working_set: Untold::of(set, &content.text, content.root()),
            limit,
        }
    }

    /// `has_carried_items` says that the preface lists what was noted with the handover, so that is not repeated here.
    /// The working set is cut until the text `fits`. The other entries stay, since no search would bring them back.
    pub fn text(&self, has_carried_items: bool, fits: impl Fn(&str) -> bool) -> String {
        let entries = inert(&self.entries(has_carried_items));
        let mut room = self.limit.saturating_sub(entries.len());
        let whole = self.working_set.text(room, self.limit / 2, &entries);
        let mut text = format!("{entries}{whole}");
        while !whole.is_empty() && room > 0 && !fits(&text) {
            room = if room < LEAST_ROOM { 0 } else { room * 3 / 4 };
            text = format!("{entries}{WAS_CUT}{}", self.working_set.text(room, self.limit / 2, &entries));
        }
        text
    }

    fn entries(&self, has_carried_items: bool) -> String {
        let history = &self.history;
        let mut text =
            history.gap.map_or_else(String::new, |gap| format!("This appendix is shorter than usual: {gap}.\n"));
        if let Some(folder) = &self.written_in {
            text +=
                &format!("The handover's relative paths may start where its session was started: {}\n", shown(folder));
        }
        if let Some(root) = &self.root {
            text += &format!("The git facts and relative paths below are those of this folder: {}\n", shown(root));
        }
        text += &listing("Changed since the handover was written", &self.drift.entries(), 500);
        if let Some(head) = &self.head {
            text += &format!("Git: branch {}, commit {}.\n", name(&head.branch), name(&head.commit));
        }
        text += &match &self.uncommitted {
            Ok(files) => listing("Other uncommitted files", files, 500),
            Err(cause) if self.head.is_some() => format!("Uncommitted files are not listed: {cause}.\n"),
            Err(cause) => format!("The branch, the commit and the uncommitted files are not known: {cause}.\n"),
        };
        text += &listing("Files that were edited but are not mentioned in the handover", &self.left_out, 800);
        if !(has_carried_items && self.todos_are_carried) {
            text += &listing("Open todos", &Vec::from_iter(history.todos.iter().map(ToString::to_string)), 500);
        }
        if !(has_carried_items && self.work_is_carried) {
            let running = Vec::from_iter(history.running.iter().map(ToString::to_string));
            text += &listing("Still running when the handover was written", &running, 300);
        }
        if let Some(plan) = &history.plan {
            text += &format!("Plan file: {}\n", secrets::plan_path(plan));
        }
        if let Some(transcript) = &self.transcript {
            text += &format!("The earlier session's transcript: {}\n", shown(transcript));
        }
        text
    }
}

fn working_set_of(parcel: &Parcel, facts: Facts) -> WorkingSet {
    // The transcript of a leg that has ended goes on with later legs.
    let ended = matches!(parcel.source, Source::Leg(..)).then_some(parcel.content().written);
    parcel.writer.as_ref().map(|session| facts.history.working_set(session, ended)).unwrap_or_default()
}

fn shown(path: &Path) -> String {
    secrets::clip(&path.to_string_lossy(), 300)
}

pub fn name(name: &Option<String>) -> String {
    excerpt(name.as_deref().unwrap_or("(none)"), 60)
}

/// What has changed since the handover was written. Each pair holds the old value and the new one.
#[derive(Clone)]
pub struct Drift {
    pub branch: Option<(Option<String>, Option<String>)>,
    pub commit: Option<(Option<String>, Option<String>)>,
    pub files: Vec<String>,
}

impl Drift {
    /// Where git does not answer, nothing is known to have changed.
    fn since(content: &Content, root: &Path, facts: Facts) -> Self {
        let changed = content.files.iter().filter(|(path, digest)| facts.files.digest(&root.join(path)) != *digest);
        let mut drift = Self { branch: None, commit: None, files: changed.map(|(path, _)| path.clone()).collect() };
        if let Some((then, now)) = content.head.clone().zip(facts.history.git_head(root)) {
            drift.branch = (then.branch != now.branch).then_some((then.branch, now.branch));
            drift.commit = (then.commit != now.commit).then_some((then.commit, now.commit));
        }
        drift
    }

    pub fn entries(&self) -> Vec<String> {
        let mut entries = Vec::new();
        for (what, change) in [("branch", &self.branch), ("commit", &self.commit)] {
            if let Some((then, now)) = change {
                entries.push(format!("{what} {} is now {}", name(then), name(now)));
            }
        }
        entries.extend(self.files.iter().map(|path| format!("{path} has changed")));
        entries
    }
}
