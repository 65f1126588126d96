//! How often the sequences reach each thing that a promise is about. A promise that is never reached proves nothing.

use std::fmt;

const NAMES: [&str; 29] = [
    "unasked deliveries",
    "denials",
    "hold-backs",
    "clears",
    "swaps by the mod",
    "swaps by the tool",
    "swaps in a row",
    "unattended swaps",
    "swaps in autopilot",
    "swaps with a pin",
    "promises of a swap kept",
    "requests after a swap fell through",
    "ended legs resumed",
    "autopilot runs ended for a clear",
    "autopilot runs restarted",
    "invitations",
    "invitations after one was declined",
    "invitations accepted",
    "earlier legs' lessons delivered",
    "skills delivered",
    "deliveries after a drop",
    "forks beside a ready handover",
    "forks of a later leg",
    "swaps in a fork",
    "calls in plan mode's hard band",
    "handovers given as a reply",
    "accepted plans followed",
    "rebuilt handovers",
    "rebuilt handovers that quote another",
];

#[derive(Default)]
pub struct Tally([u64; NAMES.len()]);

impl Tally {
    pub fn count(&mut self, name: &str) {
        self.count_if(true, name);
    }

    pub fn count_if(&mut self, has_happened: bool, name: &str) {
        self.0[NAMES.iter().position(|known| *known == name).unwrap()] += u64::from(has_happened);
    }

    pub fn rarest(&self) -> u64 {
        self.0.into_iter().min().unwrap()
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, tally| Self(std::array::from_fn(|index| sum.0[index] + tally.0[index])))
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let counts: Vec<_> = NAMES.iter().zip(self.0).map(|(name, count)| format!("{count} {name}")).collect();
        formatter.write_str(&counts.join(", "))
    }
}
