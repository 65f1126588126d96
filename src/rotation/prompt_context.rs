//! Text for the agent on a host where a second hook adds it to the prompt, and where another plugin can displace it.
//! rotate keeps the text until the transcript shows that the agent got it.

use serde::{Deserialize, Serialize};

use super::words::user;
use super::{Event, Step, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptContext {
    text: String,
    /// The transcript's size before the prompt.
    offset: u64,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Waiting,
    Sent,
}

impl Step<'_> {
    /// Runs last in each event.
    pub(super) fn pass_on_prompt_context(&mut self, event: &Event) {
        if matches!(event, Event::Prompt(_) | Event::BeforeTool(_) | Event::Stop { .. }) {
            self.check_arrival(!matches!(event, Event::BeforeTool(_)));
        }
        match event {
            Event::Prompt(_) if self.facts.adds_context_later(self.session) => self.keep_for_second_hook(),
            Event::PromptReady(prompt) => {
                if let Some(context) = &mut self.session.prompt_context
                    && context.stage != Stage::Sent
                {
                    context.stage = Stage::Sent;
                    self.out.reply.agent.push(context.text.clone());
                    self.out.reply.verdict = Some(Verdict::Extend(prompt.clone()));
                }
            }
            // Here the host joins the texts of all plugins.
            Event::BeforeTool(_) if self.out.reply.verdict.is_none() => {
                let waiting = self.session.prompt_context.take_if(|context| context.stage == Stage::Waiting);
                self.out.reply.agent.splice(0..0, waiting.map(|context| context.text));
            }
            _ => {}
        }
    }

    fn keep_for_second_hook(&mut self) {
        let Some(text) = self.out.reply.context() else { return };
        self.out.reply.agent.clear();
        let text = match self.session.prompt_context.take() {
            Some(earlier) => format!("{}\n\n{text}", earlier.text),
            None => text,
        };
        let offset = self.facts.transcript_bytes(self.session);
        self.session.prompt_context = Some(PromptContext { text, offset, stage: Stage::Waiting });
    }

    fn check_arrival(&mut self, turn_is_over: bool) {
        let Some(sent) = self.session.prompt_context.take_if(|context| context.stage == Stage::Sent) else { return };
        match self.facts.agent_received(self.session, sent.offset, &sent.text) {
            Some(false) => {
                self.session.prompt_context = Some(PromptContext { stage: Stage::Waiting, ..sent });
                self.tell_user(user::DISPLACED);
            }
            // The transcript is written late.
            None if !turn_is_over => self.session.prompt_context = Some(sent),
            // If it never tells, sending the text again could deliver a handover twice.
            Some(true) | None => {}
        }
    }
}
