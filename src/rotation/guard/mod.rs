//! When a handover is asked for. The guard measures the context, invites the agent, gives each band's notice once,
//! keeps a turn going, and denies tools. `due.rs` has the sizes. A new reason to ask goes into `notice.rs` during a
//! turn, or into `stop.rs` at its end.

pub mod denial;
pub mod due;
mod invitation;
pub mod notice;
pub mod outlook;
mod state;
pub mod stop;
pub mod to_agent;
pub mod to_user;
mod watch;

pub use state::Guard;
pub use watch::Watch;
