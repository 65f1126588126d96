//! `/rotate export`, and what it shares with `rotate export`.

use std::path::Path;

use super::show;
use crate::handover::MAX_FILE_BYTES;
use crate::rotation::base::tags::first_word;
use crate::rotation::base::{Facts, Step, Task, row_number};
use crate::rotation::delivery::Parcel;
use crate::rotation::records::{Record, Records};
use crate::rotation::takeover::export::{Exported, export};
use crate::rotation::takeover::{choice, list};
use crate::text::excerpt;

const NO_WORDS: &str = "--no-words";

pub const NEEDS_FILE: &str = "name the file to write, as in /rotate export handover.md";

pub const NOTHING_YET: &str = "this project has no handover yet. To have one written, type /rotate write";

pub fn not_exported(cause: &str) -> String {
    format!("Nothing was exported: {cause}.")
}

pub fn exists_already(file: &Path) -> String {
    format!("{} exists already, and rotate overwrites no file. Choose another name", file.display())
}

/// The error says why there is nothing to write.
pub fn task(record: &mut Record, arguments: &str, records: &Records, step: &mut Step) -> Result<Task, String> {
    let facts = step.facts;
    let with_words = !arguments.split_whitespace().any(|word| word == NO_WORDS);
    let arguments = arguments.replace(NO_WORDS, "");
    record.review(step);
    let resumable = list::resumable_in(&record.work, records);
    let (first, rest) = first_word(&arguments);
    // A short word would too often be the start of an id by chance.
    let names_handover =
        row_number(first).is_some() || (first.len() >= 4 && choice::find_among(&resumable, first).is_ok());
    let name = if names_handover { rest } else { arguments.trim() };
    if name.is_empty() {
        return Err(NEEDS_FILE.into());
    }
    let parcel = match own_handover(resumable, record).filter(|_| !names_handover) {
        Some(parcel) => list::up_to_date(parcel, records, facts),
        None => show::chosen(record, names_handover.then_some(first), records, step)?.ok_or(NOTHING_YET)?,
    };
    let session = record.session();
    let folder = facts.host.shell_folder(session).unwrap_or_else(|| session.start_folder());
    let file = match facts.files.locate(&folder, &unquoted(name)) {
        Ok(file) => return Err(exists_already(&file)),
        Err(file) => file,
    };
    let exported = checked(&parcel, with_words, records, facts)?;
    let notes = notes(&parcel, &exported).iter().map(|note| sentence(note)).collect::<Vec<_>>().join("\n");
    let answer = format!("Wrote {}\n{notes}", file.display());
    Ok(Task::Export { file, text: exported.text, answer })
}

/// The newest handover that this terminal has written or taken. Another terminal may have written a newer one.
fn own_handover(resumable: Vec<Parcel>, record: &Record) -> Option<Parcel> {
    let session = record.session();
    resumable.into_iter().find(|parcel| {
        let seen_in = parcel.handover.seen_in();
        parcel.source.session() == Some(&session.id)
            || parcel.handover.delivered_to() == Some(&session.id)
            || session.process.as_ref().is_some_and(|own| seen_in.iter().any(|process| process.is_same_as(own)))
    })
}

/// People quote a path, and a terminal escapes the spaces in one that is dropped on it.
fn unquoted(name: &str) -> String {
    name.trim_matches(['"', '\'', '`', '“', '”', '‘', '’']).replace("\\ ", " ")
}

fn sentence(note: &str) -> String {
    let mut letters = note.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The export, if `/rotate resume` could read it.
pub fn checked(parcel: &Parcel, with_words: bool, records: &Records, facts: Facts) -> Result<Exported, String> {
    let exported = export(parcel.clone(), with_words, records, facts).ok_or("the handover has gone")?;
    if exported.text.len() as u64 > MAX_FILE_BYTES {
        return Err(format!(
            "with your messages the file would be over {} MB, which /rotate resume does not read; --no-words leaves them \
             out",
            MAX_FILE_BYTES / 1_000_000
        ));
    }
    Ok(exported)
}

/// What the user has to know before they send the file.
pub fn notes(parcel: &Parcel, Exported { goal, pins, messages, warnings, .. }: &Exported) -> Vec<String> {
    let contents = match messages {
        0 => format!("this holds the handover and your pins ({pins}), without your messages."),
        _ => format!(
            "this holds the handover, your typed pins ({pins}) and your messages ({messages}), word for word. Read it \
             before you share it; --no-words leaves the messages out."
        ),
    };
    let mut notes = vec![format!("exported {}: {}", parcel.id().label(), excerpt(goal, 60)), contents];
    notes.extend(warnings.iter().cloned());
    notes.push(
        "saved as a file, it is taken with /rotate resume FILE, in either host. It holds no code, so share the commits too."
            .into(),
    );
    notes
}
