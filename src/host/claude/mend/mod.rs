//! Damage in Claude's sessions, and its mends.

impl crate::host::mend::Mender for super::Claude {}
