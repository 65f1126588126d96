//! What all the legs that rotations link have in common. A delivery passes it on to the next leg.

use serde::{Deserialize, Serialize};

use super::pins::Pins;
use super::words::EarlierWords;
use crate::rotation::base::Source;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    pub pins: Pins,
    /// Where the handover came from that this session took last, unless that was its own.
    pub previous: Option<Source>,
    pub words: EarlierWords,
    /// The keys of the log's entries for the legs just before this one. They name the rest of the log.
    pub log: Vec<String>,
}
