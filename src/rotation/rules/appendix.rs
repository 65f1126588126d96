//! What rotate takes from the transcript and the project instead of from the agent: the warnings about a handover that
//! was just written, and the appendix that is delivered with it.

use std::path::Path;

use super::Step;
use crate::handover::{Claims, History};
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
            left_out: claims.left_out(&history.edits, &content.project),
            absent: listed.filter(is_absent).collect(),
            running: if claims.nothing_runs() { history.running } else { Vec::new() },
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
            history.todos =
                if has_carry_over { Vec::new() } else { carry_over.todos.iter().map(ToString::to_string).collect() };
        }
        if !carry_over.surviving.is_empty() {
            history.running = if has_carry_over { Vec::new() } else { carry_over.surviving.clone() };
        }
        let claims = Claims::of(&content.text);
        history
            .todos
            .retain(|todo| !content.text.contains(todo.rsplit_once(" (").map_or(todo.as_str(), |(title, _)| title)));
        history.running.retain(|work| {
            !content.text.contains(
                work.split_once(':').map_or(work.as_str(), |(name, _)| name.rsplit(' ').next().unwrap_or(name)),
            )
        });
        history.latest_commands.retain(|(command, succeeded)| !(*succeeded && content.text.contains(command.as_str())));
        let left_out = claims.left_out(&history.edits, &content.project);
        let uncommitted = self.facts.history.uncommitted_files(&self.session.project).map(|files| {
            let paths: Vec<_> = files.iter().rev().map(|file| content.project.join(file)).collect();
            let mut unnamed = claims.left_out(&paths, &content.project);
            unnamed.retain(|file| !left_out.contains(file));
            unnamed
        });
        appendix::text(&Contents {
            left_out,
            head: self.facts.history.git_head(&self.session.project),
            uncommitted,
            drift,
            transcript: &source.transcript,
            history: &history,
        })
    }
}

/// What has changed in the project since the handover was written. Where git does not answer, nothing is known to have.
pub fn drift(content: &Content, project: &Path, facts: Facts) -> Drift {
    let heads = content.head.clone().zip(facts.history.git_head(project));
    let changed = content.files.iter().filter(|(path, digest)| facts.files.digest(&project.join(path)) != *digest);
    Drift {
        branch: heads.clone().map(|(then, now)| (then.branch, now.branch)).filter(|(then, now)| then != now),
        commit: heads.map(|(then, now)| (then.commit, now.commit)).filter(|(then, now)| then != now),
        files: changed.map(|(path, _)| path.clone()).collect(),
    }
}
