//! Prices a recording under one policy. The agent is taken to do the same work under each. Costs are in uncached input
//! tokens, and the constants are means over real compactions in public sessions of Claude Code.

use super::recording::{Call, Recording};
use crate::rotation::Millis;
use crate::rotation::guard::due::{Due, Growth};
use crate::rotation::size::Budget;

pub const WRITE_PRICE: f64 = 1.25;
pub const HOUR_WRITE_PRICE: f64 = 2.0;
pub const OUTPUT_PRICE: f64 = 5.0;
/// What a new context holds beyond the session's start: the summary or handover, and the skills, plan and notes that
/// both a compaction and a rotation restore.
pub const RESTORED_TOKENS: u64 = 13_000;
/// What a delivery adds to that, apart from the user's words: its frame, the appendix, and the answers that the user
/// replied to. It is the mean of 88 deliveries from those sessions, 11,200 characters.
pub const APPENDED_TOKENS: u64 = 4700;
/// What a new context reads again, beyond what an agent always does.
pub const REREAD_TOKENS: u64 = 9000;
const REREAD_CALLS: f64 = 2.0;
const REREAD_OUTPUT: f64 = 300.0;
pub const SUMMARY_OUTPUT: u64 = 5000;
pub const HANDOVER_OUTPUT: u64 = 3500;
/// The share of the session's start that stays in the cache when the context is replaced.
const STILL_CACHED: f64 = 0.6;
const CHARS_PER_TOKEN: f64 = 2.4;
/// A first call that is larger holds a resumed history, which a new context would not have.
const LARGEST_START: u64 = 80_000;
/// The host does not compact if that would free less.
const LEAST_FREED: f64 = 20_000.0;
/// A session is long if it would reach this size with nothing replaced.
pub const LONG_TOKENS: u64 = 200_000;

#[derive(Clone, Copy)]
pub struct Prices {
    pub cache_read: f64,
}

impl Prices {
    pub const USUAL: Self = Self { cache_read: 0.1 };
    pub const CHEAP_READS: Self = Self { cache_read: 0.05 };
}

#[derive(Clone, Copy)]
pub struct Policy {
    pub compacts_at: u64,
    /// `None` for the host alone.
    pub guard: Option<Guard>,
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub budget: Budget,
    pub leg_tokens: Option<u64>,
    pub min_work_tokens: u64,
    pub words_chars: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub cost: f64,
    /// Rotations and compactions.
    pub replacements: u64,
}

pub fn is_long(recording: &Recording) -> bool {
    let session = Constants::of(recording, Prices::USUAL);
    let growth: f64 = steps(recording, &session).map(|step| step.growth).sum();
    session.start + growth >= LONG_TOKENS as f64
}

/// Every request for a handover is taken at once.
pub fn run(recording: &Recording, policy: Policy, prices: Prices) -> Outcome {
    let session = Constants::of(recording, prices);
    let mut total = Outcome::default();
    let mut size = session.start;
    let mut smallest = session.start;
    let mut leg = Growth { start: recording.calls[0].size, room_ends_at: 0, invited_at: None };
    let mut typed = 0;
    for (index, step) in steps(recording, &session).enumerate() {
        let before = size;
        size = smallest.max(size + step.growth);
        typed += step.call.typed;
        let mut cached = if index == 0 { step.call.cached as f64 } else { step.cached(before.min(size), &session) };
        let mut cost = 0.0;
        let replacement = policy.replacement(size, leg, typed, &session).filter(|_| index > 0);
        if let Some(Replacement { output, start }) = replacement {
            cost += session.cost(size, cached, output as f64);
            size = (start + REREAD_TOKENS) as f64;
            smallest = size;
            cost += REREAD_CALLS * session.cost(size, size, REREAD_OUTPUT);
            cached = STILL_CACHED * session.start;
            leg.start = start;
            leg.room_ends_at = start + policy.guard.map_or(0, |guard| guard.min_work_tokens);
        }
        cost += session.cost(size, cached, step.call.output() as f64);
        if !step.call.is_counted_elsewhere {
            total.cost += cost;
            total.replacements += u64::from(replacement.is_some());
        }
    }
    total
}

#[derive(Clone, Copy)]
struct Replacement {
    /// The tokens of the summary or the handover.
    output: u64,
    /// The new context's size at its first call.
    start: u64,
}

impl Policy {
    fn replacement(&self, size: f64, leg: Growth, typed: usize, session: &Constants) -> Option<Replacement> {
        let restored = session.start as u64 + RESTORED_TOKENS;
        if size >= self.compacts_at as f64 && size >= (restored + REREAD_TOKENS) as f64 + LEAST_FREED {
            return Some(Replacement { output: SUMMARY_OUTPUT, start: restored });
        }
        let guard = self.guard?;
        let is_due = size >= Due::next(leg, guard.leg_tokens, guard.budget).tokens() as f64;
        let words = (typed.min(guard.words_chars) as f64 / CHARS_PER_TOKEN) as u64;
        is_due.then_some(Replacement { output: HANDOVER_OUTPUT, start: restored + APPENDED_TOKENS + words })
    }
}

/// What holds throughout a session.
struct Constants {
    /// The size of an empty context: the system prompt, the tools and the project's instructions.
    start: f64,
    read_price: f64,
    write_price: f64,
    cache_lifetime: Millis,
}

impl Constants {
    fn of(recording: &Recording, prices: Prices) -> Self {
        let written: f64 = recording.calls.iter().map(|call| (call.size - call.cached) as f64).sum();
        let for_an_hour: f64 = recording.calls.iter().map(|call| call.cached_for_an_hour as f64).sum();
        let lasts_an_hour = 2.0 * for_an_hour > written;
        Self {
            start: recording.calls[0].size.min(LARGEST_START) as f64,
            read_price: prices.cache_read,
            write_price: if lasts_an_hour { HOUR_WRITE_PRICE } else { WRITE_PRICE },
            cache_lifetime: if lasts_an_hour { 3_600_000 } else { 300_000 },
        }
    }

    fn cost(&self, size: f64, cached: f64, output: f64) -> f64 {
        let read = cached.min(size);
        self.read_price * read + self.write_price * (size - read) + OUTPUT_PRICE * output
    }
}

/// A call as it would have been if the recorded compactions and rotations had not happened.
struct Step<'a> {
    call: &'a Call,
    growth: f64,
    /// The share of the history that was still in the cache.
    kept: f64,
}

impl Step<'_> {
    /// The cached tokens, if the context shares this many with the call before.
    fn cached(&self, shared: f64, session: &Constants) -> f64 {
        let head = if self.kept < 1.0 { session.start.min(self.call.cached as f64) } else { session.start };
        head + self.kept * (shared - session.start)
    }
}

fn steps<'a>(recording: &'a Recording, session: &'a Constants) -> impl Iterator<Item = Step<'a>> {
    let first = &recording.calls[0];
    let opening = Step { call: first, growth: first.size as f64 - session.start, kept: 1.0 };
    let mut rereading_left = 0.0_f64;
    let later = recording.calls.iter().zip(&recording.calls[1..]).map(move |(before, call)| {
        if call.follows_replacement {
            rereading_left = REREAD_TOKENS as f64;
            let has_expired = call.at - before.at > session.cache_lifetime;
            return Step { call, growth: before.output() as f64, kept: if has_expired { 0.0 } else { 1.0 } };
        }
        // After a real replacement, half of the growth is taken for re-reading, until that is used up.
        let growth = call.size as f64 - before.size as f64;
        let rereading = rereading_left.min(growth.max(0.0) / 2.0);
        rereading_left -= rereading;
        let history = before.size.min(call.size) as f64 - session.start;
        let kept = if history > 0.0 { (call.cached as f64 - session.start) / history } else { 1.0 };
        Step { call, growth: growth - rereading, kept: kept.clamp(0.0, 1.0) }
    });
    std::iter::once(opening).chain(later)
}
