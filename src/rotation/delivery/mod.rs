//! What a fresh context gets. `gather` collects it from any source into a [`Delivery`], and `render` turns that into
//! text, for every occasion. A delivery in parts then goes through the [`Inbox`].
//!
//! A new paragraph is a field in `contents.rs`, filled in `gather.rs` and placed in `render.rs`.

pub mod appendix;
pub mod background;
pub mod carried;
mod contents;
pub mod export;
pub mod fetching;
mod gather;
mod inbox;
mod parcel;
mod parts;
pub mod preface;
pub mod quotes;
mod render;
mod room;
pub mod to_user;
pub mod working_set;

pub use carried::{Carried, ObjectiveFate};
#[cfg(test)]
pub use contents::DeliveredNote;
pub use contents::Occasion;
pub use gather::{Giver, gather};
pub use inbox::Inbox;
pub use parcel::Parcel;
pub use parts::PARTS;
#[cfg(test)]
pub use parts::label;
#[cfg(any(test, fuzzing))]
pub use render::render;
pub use render::{render_and_tell, render_pins};
