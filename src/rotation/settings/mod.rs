//! The settings that the rules read, with their defaults.

#[cfg(test)]
mod documents;
mod instructions;
mod kinds;
mod methods;
mod source;
mod table;

pub use instructions::Instructions;
pub use kinds::Kind;
pub use methods::*;
pub use source::SettingSource;
pub use table::*;
