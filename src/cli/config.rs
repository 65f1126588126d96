//! `rotate config [KEY [VALUE]]`

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use super::{Finish, Format, warn};
use crate::rotation::{Author, KEYS, Key, Place, Settings};
use crate::settings::{self, Source};
use crate::sys::{files, folders, git};
use crate::text::{excerpt, grouped, table};

#[derive(clap::Args)]
pub struct Args {
    /// The setting to show or change; by default all are shown
    key: Option<String>,
    /// Its new value, such as 150k
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// Change the project's file instead of your own; with no key, show only what the project sets
    #[arg(long)]
    project: bool,
    /// Remove the key from the file
    #[arg(long, requires = "key", conflicts_with = "value")]
    unset: bool,
    #[command(flatten)]
    format: Format,
}

/// What the command found, for either place to show.
struct Found {
    report: Value,
    text: String,
    /// The faults in the files and variables that hold settings.
    faults: Vec<String>,
}

pub fn run(args: Args) -> Result<Finish> {
    let found = carry_out(&args, Place::Shell)?;
    found.faults.iter().for_each(|fault| warn(fault));
    args.format.print(&found.report, || found.text)?;
    Ok(Finish::success_if(args.key.is_some() || found.faults.is_empty()))
}

/// The answer to `/rotate config`, from the words after that.
pub fn answer(typed: &str) -> Result<String> {
    let found = carry_out(&Args::typed(typed)?, Place::Host)?;
    Ok([found.faults, vec![found.text]].concat().join("\n"))
}

impl Args {
    /// No shell has split the line, so the value is all that follows the key, with or without quotes.
    fn typed(line: &str) -> Result<Self> {
        let mut words: Vec<_> = line.split_whitespace().collect();
        let project = words.contains(&"--project");
        let unset = words.contains(&"--unset");
        words.retain(|word| !["--project", "--unset"].contains(word));
        let key = words.first().map(|key| (*key).to_owned());
        let value = (words.len() > 1).then(|| unquoted(&words[1..].join(" ")));
        ensure!(!unset || words.len() == 1, "--unset takes a setting's name, and no value");
        Ok(Self { key, value, project, unset, format: Format { json: false } })
    }
}

fn unquoted(text: &str) -> String {
    let inside = ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote)));
    inside.unwrap_or(text).to_owned()
}

fn carry_out(args: &Args, place: Place) -> Result<Found> {
    let here = std::env::current_dir()?;
    let files = settings::files_in(&here);
    let key = args.key.as_deref().map(|name| key_named(name, place)).transpose()?;
    let mut changed = None;
    if let Some(key) = key.filter(|_| args.value.is_some() || args.unset) {
        let file =
            if args.project { project_file(&files, &here)? } else { Source::UserFile(folders::user_settings()?) };
        change(key, args.value.as_deref(), &file, &files).with_context(|| format!("{file} was not changed"))?;
        changed = Some(file);
    }

    let resolved = settings::resolve(&files);
    let faults = resolved.faults.clone();
    let Some(key) = key else {
        let mut entries: Vec<_> = KEYS.iter().map(|key| Entry::of(key, &resolved)).collect();
        entries.retain(|entry| !args.project || entry.sources.iter().any(|source| source.is_project()));
        return Ok(Found { report: entries.iter().map(Entry::report).collect(), text: list(&entries, place), faults });
    };
    let entry = Entry::of(key, &resolved);
    let last_line = match changed {
        None => key.plain_meaning(),
        Some(file) if args.unset => format!("It is not set in {file} now."),
        Some(file) if entry.sources.contains(&&file) => "It applies at once, also in sessions that are running.".into(),
        Some(file) => format!("Your value is saved in {file}, but does not apply here, since that source wins."),
    };
    let text = format!("{} is {} ({})\n{last_line}", key.name, entry.shown_value(), entry.shown_sources());
    Ok(Found { report: entry.report(), text, faults })
}

fn key_named(name: &str, place: Place) -> Result<&'static Key> {
    Key::named(name).map_err(|cause| anyhow!("{}: {cause}. `{place} config` lists them all.", excerpt(name, 40)))
}

/// The nearest one that exists, or else the one at the project's root.
fn project_file(files: &[Source], here: &Path) -> Result<Source> {
    let mut candidates = files.iter().filter(|file| file.is_project());
    let nearest = candidates.clone().rfind(|file| file.file().is_some_and(Path::exists));
    let file = nearest.or(candidates.next()).context("this folder is in no project")?;
    // A cloned repository could otherwise have any JSON file of the user's changed.
    let is_inside = file.file().is_some_and(|path| files::resolve(path).starts_with(git::worktree_root(here)));
    ensure!(is_inside, "{file} was not changed: a link leads it out of the project");
    Ok(file.clone())
}

fn change(key: &Key, text: Option<&str>, file: &Source, files: &[Source]) -> Result<()> {
    let users = settings::of_user(files);
    let author = if file.is_project() { Author::Project(&users) } else { Author::User };
    let check = |text| (key.set)(&mut Settings::default(), text, author);
    let value = text.map(check).transpose().map_err(|cause| anyhow!("{}: {cause}", key.name))?;
    settings::edit(file.file().context("it is no file")?, key, value.as_ref())
}

struct Entry<'a> {
    key: &'a Key,
    value: Value,
    /// Those that make up the value. None for a default.
    sources: Vec<&'a Source>,
}

impl<'a> Entry<'a> {
    fn of(key: &'a Key, resolved: &'a Settings) -> Self {
        let all = resolved.sources.iter().filter(|(name, _)| *name == key.name).map(|(_, source)| source);
        // Only instructions add up.
        let sources = if key.name == "instructions" { all.collect() } else { all.rev().take(1).collect() };
        Self { key, value: (key.get)(resolved), sources }
    }

    fn report(&self) -> Value {
        let source = match self.sources.last() {
            None => "default",
            Some(Source::UserFile(_)) => "user",
            Some(Source::ProjectFile(_)) => "project",
            Some(Source::Variable(_)) => "environment",
        };
        let from: Vec<_> = self.sources.iter().map(ToString::to_string).collect();
        json!({ "key": self.key.name, "value": self.value, "source": source, "from": from })
    }

    fn shown_value(&self) -> String {
        match &self.value {
            Value::String(text) if text.is_empty() => "none".into(),
            Value::String(text) => text.clone(),
            other => other.as_u64().map_or_else(|| other.to_string(), grouped),
        }
    }

    fn shown_sources(&self) -> String {
        let home = folders::home().ok();
        let short = |source: &&Source| match source.file().and_then(|path| path.strip_prefix(home.as_ref()?).ok()) {
            Some(in_home) => Path::new("~").join(in_home).display().to_string(),
            None => source.to_string(),
        };
        let sources: Vec<_> = self.sources.iter().map(short).collect();
        if sources.is_empty() { "default".into() } else { sources.join(" and ") }
    }
}

fn list(entries: &[Entry], place: Place) -> String {
    if entries.is_empty() {
        return "This project sets nothing.".into();
    }
    let row = |entry: &Entry| [entry.key.name.into(), excerpt(&entry.shown_value(), 24), entry.shown_sources()];
    let rows = table(&Vec::from_iter(entries.iter().map(row)));
    format!("{rows}\n\n`{place} config KEY` explains one, and `{place} config KEY VALUE` sets it.")
}
