//! Compares the policies, and says the result in JSON and in words.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use super::Setup;
use super::recording::{LeftOut, Reason, Recording};
use super::replay::{self, Policy, Prices};
use crate::rotation::commands::savings::estimate_line;
use crate::text::{counted, grouped, table};

const OTHER_LEG_TOKENS: [u64; 5] = [0, 50_000, 100_000, 150_000, 200_000];
/// Where Claude Code compacts if its compaction window is set to 200,000.
const EARLY_COMPACTION: u64 = 167_000;

/// Scripts rely on these names. A percentage is `null` if no session counts for it.
#[derive(Serialize)]
pub struct Report {
    /// With the present settings.
    #[serde(flatten)]
    present: Saving,
    sessions: usize,
    long_sessions: usize,
    model_calls: usize,
    alternatives: Vec<Alternative>,
    /// Without rotate.
    early_compaction: EarlyCompaction,
    assumptions: Assumptions,
    /// Their whole lines count.
    damaged: Vec<PathBuf>,
    left_out: Vec<LeftOut>,
}

#[derive(Serialize)]
struct Saving {
    saving_percent: Option<f64>,
    long_saving_percent: Option<f64>,
    cheap_reads_saving_percent: Option<f64>,
    cheap_reads_long_saving_percent: Option<f64>,
    /// How often a context is replaced, by rotate or by the host.
    replacements: u64,
}

#[derive(Serialize)]
struct Alternative {
    leg_tokens: u64,
    #[serde(flatten)]
    saving: Saving,
}

#[derive(Serialize)]
struct EarlyCompaction {
    compaction_tokens: u64,
    #[serde(flatten)]
    saving: Saving,
}

/// Prices are multiples of the price of an uncached input token.
#[derive(Serialize)]
struct Assumptions {
    /// The baseline: where each host compacts, which may depend on the model.
    compaction_tokens: BTreeMap<&'static str, BTreeSet<u64>>,
    cache_read_price: f64,
    cheap_cache_read_price: f64,
    cache_write_price: f64,
    hour_cache_write_price: f64,
    output_price: f64,
    handover_tokens: u64,
    summary_tokens: u64,
    restored_tokens: u64,
    appended_tokens: u64,
    reread_tokens: u64,
    long_session_tokens: u64,
}

impl Report {
    pub(super) fn new(recordings: &[Recording], left_out: Vec<LeftOut>, setup: &Setup) -> Self {
        let baselines: Vec<_> = recordings.iter().map(|recording| Baseline::of(recording, setup)).collect();
        let mut alternatives = Vec::new();
        for leg_tokens in OTHER_LEG_TOKENS {
            let other = setup.with_leg_tokens(leg_tokens);
            let saving = Saving::of(&baselines, |recording| other.with_rotate(recording));
            alternatives.push(Alternative { leg_tokens, saving });
        }
        let early = Saving::of(&baselines, |recording| Policy {
            compacts_at: setup.host_alone(recording).compacts_at.min(EARLY_COMPACTION),
            guard: None,
        });
        let calls = recordings.iter().flat_map(|recording| &recording.calls);
        let damaged = recordings.iter().filter(|recording| recording.is_damaged);
        Self {
            present: Saving::of(&baselines, |recording| setup.with_rotate(recording)),
            sessions: recordings.len(),
            long_sessions: baselines.iter().filter(|baseline| baseline.is_long).count(),
            model_calls: calls.filter(|call| !call.is_counted_elsewhere).count(),
            alternatives,
            early_compaction: EarlyCompaction { compaction_tokens: EARLY_COMPACTION, saving: early },
            assumptions: Assumptions::of(recordings, setup),
            damaged: damaged.map(|recording| recording.path.clone()).collect(),
            left_out,
        }
    }

    pub fn text(&self) -> String {
        let mut paragraphs = match self.present.saving_percent {
            Some(percent) => vec![self.headline(percent), self.comparison(), self.assumptions.text()],
            None => vec![NOTHING_TO_REPLAY.to_owned()],
        };
        paragraphs.extend(self.omissions());
        paragraphs.join("\n\n")
    }

    fn headline(&self, percent: f64) -> String {
        format!(
            "{}\nIt comes from a replay of {} with {}.",
            estimate_line(percent),
            counted(self.sessions, "session"),
            counted(self.model_calls, "model call")
        )
    }

    fn comparison(&self) -> String {
        let long = format!("The {} long", grouped(self.long_sessions as u64));
        let mut rows = vec![["Saved with".into(), "All sessions".into(), long, "Fresh contexts".into()]];
        rows.push(self.present.row("your settings".into()));
        for Alternative { leg_tokens, saving } in &self.alternatives {
            rows.push(saving.row(format!("leg_tokens {}", grouped(*leg_tokens))));
        }
        rows.push(self.early_compaction.saving.row(format!("no rotate, compacting at {}", grouped(EARLY_COMPACTION))));
        table(&rows)
    }

    fn omissions(&self) -> Option<String> {
        let mut counts = BTreeMap::new();
        for file in &self.left_out {
            *counts.entry(file.reason).or_insert(0) += 1;
        }
        let mut lines = Vec::new();
        for (reason, count) in counts {
            lines.push(format!("Left out: {} {}.", counted(count, "file"), why(reason)));
        }
        if !self.damaged.is_empty() {
            lines.push(format!("Counted in part: {} with damaged lines.", counted(self.damaged.len(), "file")));
        }
        (!lines.is_empty()).then(|| format!("{}\nIn a shell, rotate savings --json names them.", lines.join("\n")))
    }
}

const NOTHING_TO_REPLAY: &str = "There is no estimate, because no transcript with token counts was found.\n\
                                 Without a path, only the last 30 days count. In a shell, rotate savings PATH reads \
                                 any file or folder.";

fn why(reason: Reason) -> &'static str {
    match reason {
        Reason::NoUsage => "with no token counts",
        Reason::Subagent => "of subagents",
        Reason::Copy => "whose calls are all in another file",
        Reason::Damaged => "too damaged to read",
        Reason::Unreadable => "that cannot be opened",
        Reason::OutOfTime => "for lack of time, which does not run out in a shell",
    }
}

/// To one decimal place.
pub fn percent_saved(before: f64, after: f64) -> Option<f64> {
    // Adding zero turns a negative zero into a plain one.
    (before > 0.0).then(|| (1000.0 * (1.0 - after / before)).round() / 10.0 + 0.0)
}

/// What a recording costs with the host alone.
struct Baseline<'a> {
    recording: &'a Recording,
    policy: Policy,
    is_long: bool,
}

impl<'a> Baseline<'a> {
    fn of(recording: &'a Recording, setup: &Setup) -> Self {
        Self { recording, policy: setup.host_alone(recording), is_long: replay::is_long(recording) }
    }
}

/// The costs of some sessions with the host alone, and under another policy.
#[derive(Default)]
struct Sums {
    before: f64,
    after: f64,
    replacements: u64,
}

impl Sums {
    fn of<'a>(sessions: impl Iterator<Item = &'a (&'a Baseline<'a>, Policy)>, prices: Prices) -> Self {
        let mut sums = Self::default();
        for (baseline, policy) in sessions {
            let outcome = replay::run(baseline.recording, *policy, prices);
            sums.before += replay::run(baseline.recording, baseline.policy, prices).cost;
            sums.after += outcome.cost;
            sums.replacements += outcome.replacements;
        }
        sums
    }

    fn percent(&self) -> Option<f64> {
        percent_saved(self.before, self.after)
    }
}

impl Saving {
    fn of(baselines: &[Baseline], policy: impl Fn(&Recording) -> Policy) -> Self {
        let all: Vec<_> = baselines.iter().map(|baseline| (baseline, policy(baseline.recording))).collect();
        let long = all.iter().filter(|(baseline, _)| baseline.is_long);
        let usual = Sums::of(all.iter(), Prices::USUAL);
        Self {
            saving_percent: usual.percent(),
            long_saving_percent: Sums::of(long.clone(), Prices::USUAL).percent(),
            cheap_reads_saving_percent: Sums::of(all.iter(), Prices::CHEAP_READS).percent(),
            cheap_reads_long_saving_percent: Sums::of(long, Prices::CHEAP_READS).percent(),
            replacements: usual.replacements,
        }
    }

    fn row(&self, name: String) -> [String; 4] {
        [
            name,
            cell(self.saving_percent, self.cheap_reads_saving_percent),
            cell(self.long_saving_percent, self.cheap_reads_long_saving_percent),
            grouped(self.replacements),
        ]
    }
}

fn cell(usual: Option<f64>, cheap_reads: Option<f64>) -> String {
    match usual.zip(cheap_reads) {
        Some((usual, cheap_reads)) => format!("{}% ({}%)", usual.round() as i64, cheap_reads.round() as i64),
        None => "-".into(),
    }
}

impl Assumptions {
    fn of(recordings: &[Recording], setup: &Setup) -> Self {
        let mut compaction_tokens = BTreeMap::<_, BTreeSet<_>>::new();
        for recording in recordings {
            compaction_tokens.entry(recording.host.name()).or_default().insert(setup.host_alone(recording).compacts_at);
        }
        Self {
            compaction_tokens,
            cache_read_price: Prices::USUAL.cache_read,
            cheap_cache_read_price: Prices::CHEAP_READS.cache_read,
            cache_write_price: replay::WRITE_PRICE,
            hour_cache_write_price: replay::HOUR_WRITE_PRICE,
            output_price: replay::OUTPUT_PRICE,
            handover_tokens: replay::HANDOVER_OUTPUT,
            summary_tokens: replay::SUMMARY_OUTPUT,
            restored_tokens: replay::RESTORED_TOKENS,
            appended_tokens: replay::APPENDED_TOKENS,
            reread_tokens: replay::REREAD_TOKENS,
            long_session_tokens: replay::LONG_TOKENS,
        }
    }

    fn text(&self) -> String {
        let mut lines = vec!["Assumptions:".to_owned()];
        for (name, points) in &self.compaction_tokens {
            let title = crate::host::named(name).map_or(*name, |host| host.title());
            let points: Vec<_> = points.iter().map(|tokens| grouped(*tokens)).collect();
            lines.push(format!(
                "- {title} compacts at {} tokens. If it does so sooner, less is saved.",
                points.join(" or ")
            ));
        }
        lines.extend([
            "- The agent does the same work either way, and hands over whenever it is invited.".to_owned(),
            format!(
                "- Against an input token, a cache read costs {} (in brackets: {}), a cache write {} or {}, and output {}.",
                self.cache_read_price,
                self.cheap_cache_read_price,
                self.cache_write_price,
                self.hour_cache_write_price,
                self.output_price
            ),
            format!(
                "- A compaction or rotation costs one call, {} tokens in the fresh context, and {} that are read again.",
                grouped(self.restored_tokens),
                grouped(self.reread_tokens)
            ),
            format!("- A rotation also delivers your own words and {} more tokens.", grouped(self.appended_tokens)),
            format!(
                "- Subagents' calls are not counted. A long session is one that would reach {} tokens.",
                grouped(self.long_session_tokens)
            ),
        ]);
        lines.join("\n")
    }
}
