//! A summary of a session's transcript, in the same form for every host. Its size is bounded, however long the
//! transcript is.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use super::conversation::{Conversation, keep_latest};
use super::secrets::clip;
use super::sentences::{normalised, sentences};

const LATEST_PROMPTS: usize = 3;
const LATEST_COMMANDS: usize = 3;
const MAX_EDITS: usize = 5000;
const FIRST_PROMPT_CHARS: usize = 1200;
const PROMPT_CHARS: usize = 600;

/// Every text here is redacted, except `typed_sentences`, which only repeats sentences that the caller asked about.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub first_prompt: Option<String>,
    /// The prompts after the first, oldest first.
    pub latest_prompts: Vec<String>,
    pub prompts: usize,
    /// The edited files, in the order of their last change.
    pub edits: Vec<PathBuf>,
    /// The last shell commands, oldest first, each with whether it succeeded.
    pub latest_commands: Vec<(String, bool)>,
    pub todos: Vec<String>,
    pub plan: Option<PathBuf>,
    pub running: Vec<String>,
    /// The sentences given to [`Chronicle::seeking`] that the user really typed, in the user's spelling.
    pub typed_sentences: Vec<String>,
    /// Why the transcript was not read to its end, if it was not.
    pub gap: Option<&'static str>,
}

/// Builds a [`History`] while a transcript is read once from start to end.
#[derive(Default)]
pub struct Chronicle {
    pub history: History,
    sought: Vec<String>,
    prompts: VecDeque<String>,
    commands: VecDeque<(String, bool)>,
    edits: BTreeMap<PathBuf, usize>,
    edit_count: usize,
    pub running: BTreeMap<String, String>,
    /// Kept only for a recovery.
    pub conversation: Option<Conversation>,
}

impl Chronicle {
    /// Also notes which of these sentences the user typed.
    pub fn seeking(sentences: &[String]) -> Self {
        Self { sought: sentences.iter().map(|sentence| normalised(sentence)).collect(), ..Self::default() }
    }

    pub fn for_recovery() -> Self {
        Self { conversation: Some(Conversation::default()), ..Self::default() }
    }

    pub fn typed(&mut self, prompt: String) {
        if let Some(conversation) = &mut self.conversation {
            conversation.asked(prompt.clone());
        }
        // Splitting into sentences is slow, so first test whether the prompt has all the words of a sought sentence.
        let may_hold = |sought: &String| sought.split(' ').all(|word| prompt.contains(word));
        if self.sought.iter().any(may_hold) {
            for sentence in sentences(&prompt) {
                if let Some(index) = self.sought.iter().position(|sought| *sought == normalised(&sentence)) {
                    self.sought.remove(index);
                    self.history.typed_sentences.push(sentence);
                }
            }
        }
        self.history.prompts += 1;
        match self.history.first_prompt {
            None => self.history.first_prompt = Some(clip(&prompt, FIRST_PROMPT_CHARS)),
            Some(_) => keep_latest(&mut self.prompts, prompt, LATEST_PROMPTS),
        }
    }

    pub fn edited(&mut self, path: PathBuf) {
        self.edit_count += 1;
        if self.edits.len() < MAX_EDITS || self.edits.contains_key(&path) {
            self.edits.insert(path, self.edit_count);
        }
    }

    pub fn ran(&mut self, command: String, succeeded: bool) {
        if let Some(conversation) = &mut self.conversation {
            conversation.ran(&command, succeeded);
        }
        keep_latest(&mut self.commands, (command, succeeded), LATEST_COMMANDS);
    }

    pub fn finish(self) -> History {
        let mut edits: Vec<_> = self.edits.into_iter().collect();
        edits.sort_by_key(|(_, order)| *order);
        let latest_commands = self.commands.iter().map(|(command, succeeded)| (clip(command, 100), *succeeded));
        History {
            latest_prompts: self.prompts.iter().map(|prompt| clip(prompt, PROMPT_CHARS)).collect(),
            latest_commands: latest_commands.collect(),
            edits: edits.into_iter().map(|(path, _)| path).collect(),
            todos: self.history.todos.iter().map(|todo| clip(todo, 100)).collect(),
            running: self.running.values().map(|work| clip(work, 100)).collect(),
            ..self.history
        }
    }
}
