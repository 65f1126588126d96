//! In Copilot's autopilot the host urges the agent on after each turn, until the agent declares the task complete. Then
//! nothing starts it again.

use serde::{Deserialize, Serialize};

/// What rotate remembers of a session's autopilot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Autopilot {
    /// The objective that is still to be reached: this session's own, or an inherited one.
    objective: Option<String>,
    /// rotate has asked the agent to declare the task complete. That only ends the run, and finishes no objective.
    completion_requested: bool,
}

impl Autopilot {
    pub fn objective(&self) -> Option<&str> {
        self.objective.as_deref()
    }

    pub fn is_completion_requested(&self) -> bool {
        self.completion_requested
    }

    pub fn set_objective(&mut self, objective: Option<String>) {
        self.objective = objective;
    }

    pub fn request_completion(&mut self, is_requested: bool) {
        self.completion_requested = is_requested;
    }

    pub fn agent_declared_complete(&mut self) {
        if !self.completion_requested {
            self.objective = None;
        }
    }
}
