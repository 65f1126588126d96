//! What rotate takes from the transcript and the project instead of from the agent: the warnings about a handover that
//! was just written, and the appendix that is delivered with it.

use std::path::Path;

use super::Step;
use crate::handover::{Claims, normalised};
use crate::rotation::messages::appendix::{self, Contents, Drift};
use crate::rotation::messages::warnings::{self, Findings};
use crate::rotation::state::handover::{Content, Handover};
use crate::rotation::{Facts, Session};

impl Step<'_> {
    /// None of these warnings refuses the handover.
    pub(super) fn warnings_on_handover(&self) -> String {
        let Some(content) = self.session.handover().map(Handover::content) else { return String::new() };
        let mut rules = self.proposed_pins();
        let (claims, history) = (Claims::of(&content.text), self.facts.history.summary(self.session, &rules));
        rules.retain(|rule| !history.typed_sentences.iter().any(|typed| normalised(typed) == normalised(rule)));
        let is_absent = |path: &String| content.files.iter().any(|(listed, digest)| listed == path && digest.is_none());
        let listed = claims.listed_paths().into_iter().filter(|listed| !listed.is_gone).map(|listed| listed.path);
        warnings::on_write(&Findings {
            left_out: claims.left_out(&history.edits, &content.project),
            absent: listed.filter(is_absent).collect(),
            running: if claims.nothing_runs() { history.running } else { Vec::new() },
            not_pinned: rules,
            back_references: claims.back_references(),
        })
    }

    /// This session also learns the chain's first prompt here. Todos and running work are left out if the agent is
    /// given them as carry-over.
    pub(super) fn appendix(
        &mut self,
        source: &Session,
        handover: &Handover,
        drift: &Drift,
        has_carry_over: bool,
    ) -> String {
        let mut history = self.facts.history.summary(source, &[]);
        // A swap that fell through has already noted this leg's own first prompt.
        let chain_began_earlier =
            source.chain.first_prompt.is_some() && source.chain.first_prompt != history.first_prompt;
        if chain_began_earlier {
            // The first prompt of `source` is then just one of its prompts, and is shown if it is among the latest.
            let own_first = history.first_prompt.take();
            if history.prompts <= history.latest_prompts.len() + 1 {
                history.latest_prompts.splice(0..0, own_first);
            }
        }
        self.session.chain.first_prompt = source.chain.first_prompt.clone().or(history.first_prompt.clone());

        let (content, carry_over) = (handover.content(), handover.carry_over());
        if !has_carry_over {
            history.todos.extend(carry_over.todos.iter().map(|todo| format!("{} ({})", todo.title, todo.status)));
        }
        if !carry_over.surviving.is_empty() {
            history.running = if has_carry_over { Vec::new() } else { carry_over.surviving.clone() };
        }
        let shown_as_first = usize::from(!chain_began_earlier).min(history.prompts);
        appendix::text(&Contents {
            first_prompt: self.session.chain.first_prompt.as_deref(),
            prompts_left_out: history.prompts - history.latest_prompts.len() - shown_as_first,
            left_out: Claims::of(&content.text).left_out(&history.edits, &content.project),
            head: self.facts.history.git_head(&self.session.project),
            uncommitted: self.facts.history.uncommitted_files(&self.session.project),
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
