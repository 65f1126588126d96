//! What the agent had in its hands in a leg: files, commands, subagents and exact names. A handover or a summary keeps
//! the story and drops the spellings, so rotate copies those from the transcript. Nothing here does any I/O.

mod command;
mod moment;
mod names;
mod spelling;

use std::collections::HashSet;
use std::path::PathBuf;

pub use command::{Command, Outcome};
pub use moment::{Call, Deed, Ending, Helper, Moment, Report};
pub use names::{Name, Source};
pub use spelling::names_in;

use crate::handover::is_rotates_own;
use crate::handover::secrets::{self, Masks};
use moment::is_handover;

const MAX_COMMANDS: usize = 10;
const MAX_HELPERS: usize = 20;
const MAX_FILES: usize = 500;
/// A command or a task is cut to this many characters, once it is masked.
const QUOTE_CHARS: usize = 400;
const QUERY_CHARS: usize = 40;

/// Each list has the newest first. All text is masked, except for paths.
#[derive(Clone, Debug, Default)]
pub struct WorkingSet {
    pub edited: Vec<PathBuf>,
    /// The files that were read and not edited.
    pub read: Vec<PathBuf>,
    pub commands: Vec<Command>,
    pub helpers: Vec<Helper>,
    /// First those that the agent wrote, then those that it only saw. There are more than a delivery has room for,
    /// since it leaves out those that the handover has.
    pub names: Vec<Name>,
}

impl WorkingSet {
    /// The moments have the newest first.
    pub fn of(moments: &[Moment]) -> Self {
        // A value that is named as a secret in one place may stand bare in another.
        let masks = Masks::strict(&Vec::from_iter(moments.iter().flat_map(Moment::texts)));
        let calls = Vec::from_iter(moments.iter().filter_map(Moment::call));
        let edited = files(calls.iter().flat_map(|call| call.edited()), &[]);
        Self {
            read: files(calls.iter().filter_map(|call| call.read()), &edited),
            edited,
            commands: commands(&calls, &masks),
            helpers: helpers(moments, &masks),
            names: names::ranked(moments, &masks),
        }
    }
}

fn files<'a>(paths: impl Iterator<Item = &'a PathBuf>, except: &'a [PathBuf]) -> Vec<PathBuf> {
    let mut seen: HashSet<_> = except.iter().collect();
    paths.filter(|path| !is_handover(path) && seen.insert(path)).take(MAX_FILES).cloned().collect()
}

fn commands(calls: &[&Call], masks: &Masks) -> Vec<Command> {
    let mut seen = HashSet::new();
    let mut commands = Vec::new();
    for call in calls {
        if let Deed::Run(text) = &call.deed
            && let Some(outcome) = Outcome::of(text, call.ending)
            && !is_rotates_own(text)
            && seen.insert(text.trim())
        {
            commands.push(Command { text: quoted(text, masks), outcome });
        }
        if commands.len() == MAX_COMMANDS {
            break;
        }
    }
    commands
}

fn helpers(moments: &[Moment], masks: &Masks) -> Vec<Helper> {
    let mut helpers = Vec::<Helper>::new();
    for sighting in moments.iter().flat_map(Moment::helpers) {
        if let Some(known) = helpers.iter_mut().find(|known| known.id.is_some() && known.id == sighting.id) {
            known.task = known.task.take().or(sighting.task);
            known.report = known.report.take().or(sighting.report);
        } else if helpers.len() < MAX_HELPERS {
            helpers.push(sighting);
        }
    }
    for helper in &mut helpers {
        helper.id = helper.id.as_deref().map(|id| quoted(id, masks));
        helper.task = helper.task.as_deref().map(|task| quoted(task, masks));
        helper.report = helper.report.as_deref().and_then(|report| query(&quoted(report, masks)));
    }
    helpers
}

/// The first words of a masked line, as far as a literal search would find them.
fn query(line: &str) -> Option<String> {
    let stretches = line.split(['`', '<', '[', '\t']).flat_map(|stretch| stretch.split("  "));
    let stretch = stretches.filter(|stretch| !stretch.starts_with("redacted ")).find(|stretch| stretch.len() > 1)?;
    Some(stretch.trim().chars().take(QUERY_CHARS).collect())
}

/// The start of a text, masked. More than that is examined, so that a secret which crosses the cut is still found.
fn quoted(text: &str, masks: &Masks) -> String {
    let start: String = text.trim().chars().take(5 * QUOTE_CHARS).collect();
    secrets::clip(&masks.apply(&start), QUOTE_CHARS)
}
