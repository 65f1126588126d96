//! What rotate takes from the record rather than from the agent: notes on a write, the appendix, and drift.

use super::words::appendix::{self, Contents, Drift};
use super::words::notes::{self, Findings};
use super::{Handover, Session, Step};
use crate::handover::{Claims, normalised};

impl Step<'_> {
    /// Remarks on the handover just accepted. They refuse nothing.
    pub(super) fn notes_on_handover(&self) -> String {
        let Some(handover) = &self.session.handover else { return String::new() };
        let mut rules = self.pin_candidates();
        let (claims, history) = (Claims::of(&handover.text), self.facts.history(self.session, &rules));
        rules.retain(|rule| !history.typed_sentences.iter().any(|typed| normalised(typed) == normalised(rule)));
        let is_absent =
            |path: &String| handover.files.iter().any(|(listed, digest)| listed == path && digest.is_none());
        let listed = claims.listed_paths().into_iter().filter(|listed| !listed.is_gone).map(|listed| listed.path);
        notes::on_write(&Findings {
            left_out: claims.left_out(&history.edits, &handover.project),
            absent: listed.filter(is_absent).collect(),
            running: if claims.nothing_runs() { history.running } else { Vec::new() },
            not_pinned: rules,
            back_references: claims.back_references(),
        })
    }

    /// Each path that a handover lists, with the digest of what is there now.
    pub(super) fn listed_files(&self, text: &str) -> Vec<(String, Option<String>)> {
        let paths = Claims::of(text).listed_paths().into_iter().map(|listed| listed.path);
        paths.map(|path| (path.clone(), self.facts.file_digest(&self.session.project.join(path)))).collect()
    }

    /// The appendix to a handover. This session learns the chain's first prompt on the way.
    pub(super) fn appendix(&mut self, source: &Session, handover: &Handover, cargo_is_listed: bool) -> String {
        let mut history = self.facts.history(source, &[]);
        let earlier = source.first_prompt.is_some();
        if earlier {
            // This session's own first prompt is then just one of its prompts.
            let own_first = history.first_prompt.take().filter(|_| history.prompts <= history.latest_prompts.len() + 1);
            history.latest_prompts.splice(0..0, own_first);
        }
        self.session.first_prompt = source.first_prompt.clone().or(history.first_prompt.clone());

        let carried = &handover.carried;
        if !cargo_is_listed {
            history.todos.extend(carried.todos.iter().map(|todo| format!("{} ({})", todo.title, todo.status)));
        }
        if !carried.surviving.is_empty() {
            history.running = if cargo_is_listed { Vec::new() } else { carried.surviving.clone() };
        }
        appendix::text(&Contents {
            first_prompt: self.session.first_prompt.as_deref(),
            prompts_left_out: history.prompts
                - history.latest_prompts.len()
                - usize::from(!earlier).min(history.prompts),
            left_out: Claims::of(&handover.text).left_out(&history.edits, &handover.project),
            head: self.facts.head(&self.session.project),
            uncommitted: self.facts.uncommitted(&self.session.project),
            drift: &self.drift(handover),
            transcript: &source.transcript,
            history: &history,
        })
    }

    pub(super) fn drift(&self, handover: &Handover) -> Drift {
        let (then, now) = (&handover.head, self.facts.head(&self.session.project));
        // Where git does not answer, nothing is known to have changed.
        let heads = then.clone().zip(now);
        let has_changed = |(path, digest): &&(String, Option<String>)| {
            self.facts.file_digest(&self.session.project.join(path)) != *digest
        };
        Drift {
            branch: heads.clone().map(|(then, now)| (then.branch, now.branch)).filter(|(then, now)| then != now),
            commit: heads.map(|(then, now)| (then.commit, now.commit)).filter(|(then, now)| then != now),
            files: handover.files.iter().filter(has_changed).map(|(path, _)| path.clone()).collect(),
        }
    }
}
