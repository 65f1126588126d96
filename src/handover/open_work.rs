//! What a context has begun and not finished: its todos, and the work that runs in the background.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::secrets::clip;

/// An id that is no longer than this, such as `0`, occurs in almost any text.
const LONGEST_AMBIGUOUS_ID: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub id: String,
    pub title: String,
    pub description: Option<String>,
    pub status: String,
    pub depends_on: Vec<String>,
}

impl Todo {
    pub fn with_description(&self) -> String {
        match &self.description {
            Some(description) => format!("{self}: {description}"),
            None => self.to_string(),
        }
    }
}

impl fmt::Display for Todo {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ({})", self.title, self.status)
    }
}

/// A shell, a subagent or a schedule that works on in the background.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunningWork {
    pub kind: String,
    pub id: String,
    /// When a schedule runs.
    pub timing: Option<String>,
    /// Its command, description or prompt. It is empty if the transcript does not show that.
    pub task: String,
}

impl RunningWork {
    pub fn new(kind: &str, id: &str, task: &str) -> Self {
        Self { kind: kind.into(), id: id.into(), timing: None, task: task.into() }
    }

    /// The same work, with secrets masked and its task cut to this many characters.
    pub fn clipped(&self, chars: usize) -> Self {
        Self {
            kind: clip(&self.kind, 40),
            id: clip(&self.id, 100),
            timing: self.timing.clone(),
            task: clip(&self.task, chars),
        }
    }

    pub fn is_named_in(&self, text: &str) -> bool {
        if self.id.len() > LONGEST_AMBIGUOUS_ID {
            text.contains(&self.id)
        } else {
            text.contains(&format!("{} {}", self.kind, self.id))
        }
    }
}

impl fmt::Display for RunningWork {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.id)?;
        if let Some(timing) = &self.timing {
            write!(formatter, " ({timing})")?;
        }
        if !self.task.is_empty() {
            write!(formatter, ": {}", self.task)?;
        }
        Ok(())
    }
}
