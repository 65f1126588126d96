//! What every room stands on: a session's identity, plain values, the facts that a rule may ask for, and the ways to
//! answer an event.

mod carry_over;
mod errand;
mod facts;
mod id;
mod inert;
mod lifecycle;
mod limits;
mod lineage;
mod origin;
pub mod phrases;
mod reply;
mod search;
mod session;
mod shelf;
mod source;
mod spent;
mod step;
pub mod tags;
mod tool;
mod values;

pub use carry_over::*;
pub use errand::*;
pub use facts::*;
pub use id::*;
pub use inert::inert;
pub use lifecycle::*;
pub use limits::*;
pub use origin::*;
pub use reply::*;
pub use search::*;
pub use session::Session;
pub use shelf::*;
pub use source::*;
pub use spent::*;
pub use step::Step;
pub use tool::*;
pub use values::*;
