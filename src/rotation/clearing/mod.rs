//! Clearing without the user: whether to, and the course of each attempt.

mod attempt;
mod carry;
mod course;
mod plan;
mod start;

pub use attempt::{Attempt, Chain, Ending, Method, Obstacle, Order, Origin, Sight, Then};
pub use carry::{Belongings, Carried, Objective, Schedule, Timing, Todo, ToolNames, Work};
pub use plan::Means;
use plan::Plan;
