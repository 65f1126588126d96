//! What repairing a session needs from its host.

pub trait Mender {}
