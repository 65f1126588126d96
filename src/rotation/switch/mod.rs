//! Rotating without the user: whether and by which method, and running it, in place or by a clear.

mod ask;
mod attempt;
mod autopilot;
pub mod carry_over;
pub mod clear;
mod plan;
mod prospect;
pub mod review;
mod state;
mod streak;
pub mod swap;
pub mod to_agent;
pub mod to_user;
pub mod written;

pub use ask::{hold_back, request_handover};
pub use attempt::*;
pub use prospect::{Next, Prospect};
pub use state::Switch;
pub use swap::SwapReport;
