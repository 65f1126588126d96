//! What rotate takes from the transcript and the project instead of from the agent: the warnings about a handover that
//! was just written, and the appendix that is delivered with it.

use std::path::{Path, PathBuf};

use super::Step;
use crate::handover::{Claims, CommandEnd, History};
use crate::paths;
use crate::rotation::messages::appendix::{self, Contents, Drift};
use crate::rotation::messages::warnings::{self, Findings};
use crate::rotation::state::handover::{Content, Handover};
use crate::rotation::{Facts, Session};

impl Step<'_> {
    /// None of these warnings refuses the handover.
    pub(super) fn warnings_on_handover(&self, not_pinned: Vec<String>) -> String {
        let Some(content) = self.session.handover().map(Handover::content) else { return String::new() };
        let (claims, history) = (Claims::of(&content.text), self.facts.history.summary(self.session));
        let is_absent = |path: &String| content.files.iter().any(|(listed, digest)| listed == path && digest.is_none());
        let listed = claims.listed_paths().into_iter().filter(|listed| !listed.is_gone).map(|listed| listed.path);
        warnings::on_write(&Findings {
            left_out: left_out(content, &claims, &history.edits),
            absent: listed.filter(is_absent).collect(),
            running: if claims.nothing_runs() {
                history.running.iter().map(ToString::to_string).collect()
            } else {
                Vec::new()
            },
            not_pinned,
            back_references: claims.back_references(),
            likely_secrets: claims.likely_secrets(),
        })
    }

    /// It leaves out what the handover already says. Todos and running work are left out too if the agent is given them
    /// as carry-over.
    pub(super) fn appendix(
        &self,
        source: &Session,
        handover: &Handover,
        drift: &Drift,
        has_carry_over: bool,
    ) -> String {
        // The transcript of a leg that has ended goes on with later legs.
        let mut history =
            if source.id.leg().is_some() { History::default() } else { self.facts.history.summary(source) };
        let (content, carry_over) = (handover.content(), handover.carry_over());
        if !carry_over.todos.is_empty() {
            history.todos = if has_carry_over { Vec::new() } else { carry_over.todos.clone() };
        }
        if !carry_over.surviving.is_empty() {
            history.running = if has_carry_over { Vec::new() } else { carry_over.surviving.clone() };
        }
        let claims = Claims::of(&content.text);
        history.todos.retain(|todo| !content.text.contains(&todo.title));
        history.running.retain(|work| !work.is_named_in(&content.text));
        history
            .latest_commands
            .retain(|(command, end)| *end != CommandEnd::Passed || !content.text.contains(command.as_str()));
        let root = root_of(content, &self.session.project, self.facts);
        let edited = left_out(content, &claims, &history.edits);
        let uncommitted = self.facts.history.uncommitted_files(root).map(|files| {
            let paths: Vec<_> = files.iter().rev().map(|file| written_root(content).join(file)).collect();
            let mut unnamed = left_out(content, &claims, &paths);
            unnamed.retain(|file| !edited.contains(file));
            unnamed
        });
        // A project that has been moved is still the same one.
        let has_gone = self.facts.files.digest(&content.project).is_none();
        let project = if has_gone { &self.session.project } else { &content.project };
        let written_in: PathBuf = project.join(&source.subfolder).components().collect();
        let started_in = self.session.project.join(&self.session.subfolder);
        appendix::text(&Contents {
            written_in: (written_in != self.session.project).then_some(written_in.as_path()),
            root: (root != started_in).then_some(root),
            left_out: edited,
            head: self.facts.history.git_head(root),
            uncommitted,
            drift,
            transcript: &source.transcript,
            history: &history,
        })
    }
}

fn written_root(content: &Content) -> &Path {
    content.worktree.as_deref().unwrap_or(&content.project)
}

/// The worktree in which the work goes on, for a taker in `project`.
fn root_of<'a>(content: &'a Content, project: &'a Path, facts: Facts) -> &'a Path {
    content.worktree.as_deref().filter(|worktree| facts.files.digest(worktree).is_some()).unwrap_or(project)
}

/// The files that the handover does not mention, from the root of its worktree. Those that the agent left behind in the
/// session's own worktree are named in full.
fn left_out(content: &Content, claims: &Claims, files: &[PathBuf]) -> Vec<String> {
    let root = written_root(content);
    let outside: Vec<_> = files.iter().filter(|file| !paths::is_within(file, root)).cloned().collect();
    let in_full = |file: String| paths::join(&content.project, &file).to_string_lossy().into_owned();
    let mut unnamed = claims.left_out(files, root);
    unnamed.extend(claims.left_out(&outside, &content.project).into_iter().map(in_full));
    unnamed
        .retain(|file| !content.files.iter().any(|(listed, _)| paths::is_within(Path::new(file), Path::new(listed))));
    unnamed
}

/// What has changed in the project since the handover was written. Where git does not answer, nothing is known to have.
pub fn drift(content: &Content, project: &Path, facts: Facts) -> Drift {
    let project = root_of(content, project, facts);
    let heads = content.head.clone().zip(facts.history.git_head(project));
    let changed = content.files.iter().filter(|(path, digest)| facts.files.digest(&project.join(path)) != *digest);
    Drift {
        branch: heads.clone().map(|(then, now)| (then.branch, now.branch)).filter(|(then, now)| then != now),
        commit: heads.map(|(then, now)| (then.commit, now.commit)).filter(|(then, now)| then != now),
        files: changed.map(|(path, _)| path.clone()).collect(),
    }
}
