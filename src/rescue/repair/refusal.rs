//! A refusal to change a session. It ends in exit code 1, unlike an error.

use crate::rescue::archive::{InUse, Saved};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl Refusal {
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

pub fn refuse_if_in_use(saved: &Saved, force: bool) -> Result<(), Refusal> {
    let state = match saved.in_use() {
        Some(InUse::Certainly { pid }) => format!("is in use by process {pid}; close it there first"),
        Some(InUse::Possibly { pid }) if !force => maybe_in_use(&format!("and process {pid} could have it")),
        Some(InUse::OutOfSight) if !force => maybe_in_use("perhaps in another container"),
        _ => return Ok(()),
    };
    Err(Refusal(format!("session {} {state}", saved.id.short())))
}

fn maybe_in_use(holder: &str) -> String {
    format!("may be in use: the host lists it as open, {holder}; close it, or add --force if it is not open")
}
