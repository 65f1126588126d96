//! Damage in Copilot's sessions, and its mends.

impl crate::host::mend::Mender for super::Copilot {}
