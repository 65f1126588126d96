//! How work passes from one session to another: after a clear, by `/rotate resume`, into a fork or an accepted plan, from
//! a dead session's files, and to or from a file. `delivery/` says what the new context is given.

pub mod choice;
pub mod export;
pub mod fork;
pub mod front;
mod import;
pub mod list;
pub mod offers;
pub mod rebuild;
pub mod receive;
pub mod retention;
mod take;
pub mod to_user;
