//! The chart of a chain's context size over time.

use serde::Serialize;

use crate::host::{self, transcript};
use crate::rotation::size::{Band, Budget};
use crate::rotation::{Millis, Record, Session, SessionId, Source, phrases};
use crate::store::Store;
use crate::text::{grouped, variant_name};

const ROWS: u64 = 10;
/// The width that the bars and the band names beside them share, so that the chart fits 80 columns.
const WIDTH: usize = 67;
const MAX_SESSIONS: usize = 200;

/// One model call, or the size just after a compaction.
#[derive(Serialize)]
pub struct Point {
    session: SessionId,
    tokens: u64,
    at_ms: Option<Millis>,
    /// `rotation` on the first call after a clear or a swap, or `compaction` on the size just after one.
    mark: Option<&'static str>,
}

/// The sizes in every session of the chain, oldest first and ending with `last`.
pub fn timeline(store: &Store, last: &Record) -> Vec<Point> {
    let mut chain = vec![last.clone()];
    while let Some(Source::Live(id) | Source::Leg(id, _)) = &chain[0].work.chain.previous
        && chain.len() < MAX_SESSIONS
        && chain.iter().all(|known| known.session().id != *id)
        && let Some(earlier) = store.readable_record(id)
    {
        chain.insert(0, earlier);
    }
    let mut points = Vec::new();
    for (position, session) in chain.iter().map(Record::session).enumerate() {
        let sizes =
            host::named(&session.host).map(|host| transcript::all_usage(host.transcript_format(), &session.transcript));
        let mut swaps = swap_times(store, session).into_iter().peekable();
        for (index, usage) in sizes.into_iter().flatten().enumerate() {
            let follows_swap = swaps.next_if(|swapped| usage.at.is_some_and(|at| at > *swapped)).is_some();
            if follows_swap {
                // A host may record a swap as a compaction.
                points.pop_if(|point: &mut Point| point.at_ms.is_none());
            }
            let is_rotation = follows_swap || (position > 0 && index == 0);
            let mark = is_rotation.then_some("rotation").or(usage.at.is_none().then_some("compaction"));
            points.push(Point { session: session.id.clone(), tokens: usage.tokens, at_ms: usage.at, mark });
        }
    }
    points
}

/// When each of a session's later legs began, as far as their records are still kept.
fn swap_times(store: &Store, session: &Session) -> Vec<Millis> {
    let ended = (2..session.origin.number())
        .filter_map(|leg| store.readable(&Source::Leg(session.id.clone(), leg))?.parcel()?.writer);
    let origins = ended.map(|ended| ended.origin).chain([session.origin.clone()]);
    origins.filter(|origin| origin.is_swap()).map(|origin| origin.began().at).collect()
}

/// If there are more calls than columns, each column stands for several calls and shows the largest.
pub fn draw(points: &[Point], budget: &Budget, now: Millis) -> String {
    let Some(largest) = points.iter().map(|point| point.tokens).max() else { return String::new() };
    let top = largest.max(budget.tokens);
    let bounds = |row: u64| (top * row / ROWS, top * (row + 1) / ROWS);
    let labels: Vec<_> = (0..ROWS).map(|row| bands_starting_in(bounds(row), budget)).collect();
    let room = WIDTH - labels.iter().map(String::len).max().unwrap_or(0);
    let width = (room / points.len()).clamp(1, 3);
    let count = points.len().min(room);
    let columns: Vec<_> =
        (0..count).map(|index| &points[index * points.len() / count..(index + 1) * points.len() / count]).collect();
    let line = |cell: &dyn Fn(&[Point]) -> String| columns.iter().map(|column| cell(column)).collect::<String>();

    let mut rows = Vec::new();
    for row in (0..ROWS).rev() {
        let (floor, ceiling) = bounds(row);
        let label = &labels[row as usize];
        let bar = |column: &[Point]| {
            let tokens = column.iter().map(|point| point.tokens).max().unwrap_or(0);
            let eighths = (tokens.saturating_sub(floor) * 8).div_ceil((ceiling - floor).max(1)).min(8);
            let blank = if label.is_empty() { " " } else { "┄" };
            [blank, "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"][eighths as usize].repeat(width)
        };
        rows.push(format!("{:>9} ┤{} {label}", grouped(ceiling), line(&bar)).trim_end().to_owned());
    }
    let mark = |column: &[Point]| {
        let has = |mark: &str| column.iter().any(|point| point.mark == Some(mark));
        let marks = [("rotation", "R"), ("compaction", "C")];
        let letter = marks.into_iter().find(|(mark, _)| has(mark)).map_or("", |(_, letter)| letter);
        format!("{letter:─<width$}")
    };
    let mut times = points.iter().filter_map(|point| point.at_ms).map(|at| phrases::age(at, now));
    let span = times.next().map(|first| match times.next_back().filter(|last| *last != first) {
        Some(last) => format!(", from {first} to {last}"),
        None => format!(", {first}"),
    });
    rows.push(format!("{:>9} └{}", 0, line(&mark)));
    rows.push(format!("{:11}Tokens at each model call{}.", "", span.unwrap_or_default()));
    rows.push(format!("{:11}R: rotation, C: compaction.", ""));
    format!("\n\n{}", rows.join("\n"))
}

fn bands_starting_in((floor, ceiling): (u64, u64), budget: &Budget) -> String {
    let starts = [(budget.warn, Band::Warn), (budget.force, Band::Force), (budget.hard, Band::Hard)];
    let inside = starts.into_iter().filter(|(start, _)| (floor + 1..=ceiling).contains(start));
    inside.map(|(_, band)| variant_name(&band)).collect::<Vec<_>>().join(", ")
}
