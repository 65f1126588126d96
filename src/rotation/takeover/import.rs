//! `/rotate resume FILE`: takes in what `rotate export` printed, or a handover alone.
//!
//! Anyone may have written the file. So its pins, messages and lessons are marked as the file's for good, and reach the agent in
//! a tag of their own. Like a reconstruction, the handover is stored under an id of its own.

use std::path::{Component, Path, PathBuf};

use super::to_user;
use crate::handover::{self, Claims, Export, normalised};
use crate::rotation::base::{Facts, GitHead, Session, Source, Step, TranscriptMark};
use crate::rotation::chain::{Chain, Pin, Pins, Words};
use crate::rotation::delivery::Parcel;
use crate::rotation::note::{Content, Handover};
use crate::rotation::work::Work;
use crate::text::{excerpt, printable};

/// The paths that this may mean, the most literal first. People quote a path, a terminal escapes one that is dropped on
/// it, and the hosts complete one after an `@`.
fn spellings(typed: &str) -> Vec<String> {
    let name = typed.strip_prefix('@').unwrap_or(typed);
    let unquoted = name.trim_matches(['"', '\'', '`', '“', '”', '‘', '’']);
    let as_in_shell = shlex::split(name).filter(|words| words.len() == 1).into_iter().flatten();
    [typed.to_owned(), name.to_owned()].into_iter().chain(as_in_shell).chain([unquoted.to_owned()]).collect()
}

/// The first path that exists, or else the one to name in an error.
pub fn find_file(typed: &str, session: &Session, facts: Facts) -> Result<PathBuf, PathBuf> {
    let folder = facts.host.shell_folder(session).unwrap_or_else(|| session.project.clone());
    let mut missing = PathBuf::new();
    for name in spellings(typed) {
        match facts.files.locate(&folder, &name) {
            Ok(path) => return Ok(path),
            Err(path) => missing = path,
        }
    }
    Err(missing)
}

/// The file's handover, with its pins and words.
pub fn import(file: &Path, taker: &Work, step: &mut Step) -> Result<Parcel, String> {
    let facts = step.facts;
    let session = &taker.session;
    let bytes = facts.files.read(file).map_err(|cause| to_user::unreadable(file, &cause))?;
    let export = handover::decode(&bytes).and_then(|text| Export::read(&text));
    let export = export.map_err(|fault| to_user::faulty(file, &[fault]))?;
    let checked = handover::check(&export.handover, facts.settings.max_chars);
    let checked = checked.map_err(|faults| to_user::faulty(file, &faults))?;
    step.tell_user(to_user::taken(file, export.messages.len()));
    let pins = pins_of(&export, taker.room_for_pinned_messages(facts), step);

    let Export { handover: text, branch, commit, folder, messages, mut lessons, .. } = export;
    lessons.extend(handover::lessons::lessons(&printable(&text)));
    // rotate names these in its own lines, so they must not hold a sentence.
    let branch = branch.filter(|name| !name.contains(char::is_whitespace)).map(|name| excerpt(&name, 255));
    let commit = commit.filter(|hash| hash.len() <= 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let content = Content {
        text: printable(&text),
        goal: checked.goal,
        first_step: checked.first_step,
        project: session.project.clone(),
        worktree: None,
        head: (branch.is_some() || commit.is_some()).then_some(GitHead { branch, commit }),
        files: Vec::new(),
        written: TranscriptMark { at: facts.now, offset: 0 },
    };
    let mut handover = Handover::accept(content, None, None);
    let messages = messages.into_iter().map(|entry| entry.message).collect();
    handover.set_words(Words::from_file(messages, lessons, facts).keep(facts));
    Ok(Parcel {
        source: Source::of_file(&[session.project.as_os_str().as_encoded_bytes(), &bytes].concat()),
        writer: None,
        subfolder: folder
            .map(PathBuf::from)
            .filter(|folder| is_within(folder, &session.project, facts))
            .unwrap_or_default(),
        handover,
        chain: Chain { pins, ..Chain::default() },
        size: Default::default(),
    })
}

fn is_within(folder: &Path, project: &Path, facts: Facts) -> bool {
    folder.components().all(|part| matches!(part, Component::Normal(_))) && facts.exists(&project.join(folder))
}

/// As many of the file's pins as the limits allow.
fn pins_of(export: &Export, room: usize, step: &mut Step) -> Pins {
    let rules = Claims::of(&export.handover).standing_rules();
    let mut wanted: Vec<_> =
        export.pins.iter().map(|text| Pin { text: text.clone(), quote: None, from_file: true }).collect();
    for entry in export.messages.iter().filter(|entry| entry.is_pinned) {
        let text = &entry.message.text;
        let searchable = normalised(text);
        let quote = rules.iter().find(|rule| searchable.contains(&normalised(rule))).unwrap_or(text);
        wanted.push(Pin { text: text.clone(), quote: Some(quote.clone()), from_file: true });
    }
    let unpinned = export.messages.iter().filter(|entry| entry.was_unpinned).map(|entry| &entry.message.text);
    let mut pins = Pins::unpinned_in_file(unpinned.chain(&export.unpinned_rules));
    let refused: Vec<_> = wanted.into_iter().filter_map(|pin| pins.add(pin, room).err()).collect();
    if let Some(first) = refused.first() {
        step.tell_user(to_user::pins_left_out(refused.len(), first));
    }
    pins
}
