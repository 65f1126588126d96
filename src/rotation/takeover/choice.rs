//! The handover that the user names with `/rotate resume`, and taking it.

use std::collections::BTreeSet;

use super::take::take;
use super::{import, list, offers, rebuild, to_user};
use crate::rotation::base::{Cause, Effect, Facts, IdError, Source, Step, find_by_prefix, find_handover, row_number};
use crate::rotation::delivery::Parcel;
use crate::rotation::note;
use crate::rotation::records::{Record, Records, Stored};

/// The error says why nothing was resumed.
pub fn resume(record: &mut Record, typed: &str, records: &mut Records, step: &mut Step) -> Result<(), String> {
    let mut chosen = choose(record, typed, records, step)?;
    if let Some(news) = take_late_edit(&mut chosen, step.facts) {
        step.tell_user(news);
    }
    record.work.note.request.close();
    let known_pins = record.work.chain.pins.all().len();
    take(record, &mut chosen, true, records, step);
    for (number, pin) in (1..).zip(record.work.chain.pins.all()).skip(known_pins).filter(|(_, pin)| pin.from_file) {
        step.tell_user(to_user::pinned_from_file(number, &pin.text));
    }
    if chosen.source().is_live(&record.session().id) {
        record.work.note.handover = chosen.handover().cloned();
        record.outdate_quietly(Cause::Prompt, step.facts);
    } else {
        record.outdate(Cause::Prompt, step.facts);
        records.save(chosen);
        step.effects.push(Effect::Prune);
    }
    Ok(())
}

/// Takes in an edit of the handover's file that came after it was delivered. Returns what to tell the user.
pub fn take_late_edit(stored: &mut Stored, facts: Facts) -> Option<String> {
    let file = stored.parcel()?.file()?;
    note::take_late_edit(stored.handover_mut()?, &file, facts)
}

/// A lone word that could be a number or an id is never a file, so none in a repository can take its place.
fn choose(record: &mut Record, typed: &str, records: &Records, step: &mut Step) -> Result<Stored, String> {
    let first_word = typed.split_whitespace().next().unwrap_or_default();
    let may_be_id = Source::try_from(first_word.to_owned()).is_ok();
    if may_be_id && first_word == typed {
        return choose_stored(record, typed, records, step);
    }
    match import::find_file(typed, record.session(), step.facts) {
        Ok(file) => import::import(&file, &record.work, step).map(Stored::from),
        Err(file) if may_be_id => choose_stored(record, first_word, records, step)
            .map_err(|cause| format!("{}, and {cause}", to_user::missing(&file))),
        Err(file) => Err(to_user::missing(&file)),
    }
}

/// The handover in this row of the list or with this id. It is rebuilt now if the list has offered that.
pub fn choose_stored(record: &mut Record, choice: &str, records: &Records, step: &mut Step) -> Result<Stored, String> {
    let facts = step.facts;
    let source = match row_number(choice) {
        Some(number) => in_row(number, record, records, facts).ok_or(to_user::no_number(number))?,
        None => starting_with(choice, record, records, facts).map_err(|error| error.to_string())?,
    };
    let session = record.session();
    if let Source::Rebuilt(id) = &source
        && offers::ids_starting_with(&id.to_string(), session, records, facts).contains(id)
        && let Some(original) = records.session(id)
    {
        let recovered = facts.history.recover(original.session());
        let rebuilt = rebuild::rebuild(&original, &recovered, &session.project, records, facts);
        return rebuilt.map(Stored::from).map_err(|error| error.to_string());
    }
    let stored = if source.is_live(&session.id) {
        record.review(step);
        Some(record.clone().into())
    } else {
        records.reviewed(&source, facts)
    };
    stored.filter(|stored| stored.handover().is_some()).ok_or_else(|| to_user::gone(&source))
}

/// The row is one of the list that was last shown, or else of the whole list, which the user may have seen in a shell.
fn in_row(number: usize, record: &Record, records: &Records, facts: Facts) -> Option<Source> {
    let mut rows = record.last_list.clone();
    if rows.is_empty() {
        let handovers = list::resumable_in(&record.work, records);
        rows = list::rows(&handovers, &offers::listed(record.session(), records, facts));
    }
    rows.into_iter().nth(number.checked_sub(1)?)
}

fn starting_with(prefix: &str, record: &Record, records: &Records, facts: Facts) -> Result<Source, IdError> {
    let resumable = list::resumable_in(&record.work, records);
    let offered = offers::ids_starting_with(prefix, record.session(), records, facts);
    let mut sources: BTreeSet<_> = resumable.iter().map(|parcel| parcel.source.without_leg()).collect();
    sources.extend(offered.iter().cloned().map(Source::Live));
    match find_by_prefix(sources, prefix) {
        // A rebuilt handover also has what the session did after its last one.
        Ok(Source::Live(id)) if offered.contains(&id) => Ok(Source::Rebuilt(id)),
        Err(error @ IdError::Ambiguous(..)) => Err(error),
        _ => find_among(&resumable, prefix),
    }
}

/// The source of the handover that `choice` names.
pub fn find_among(parcels: &[Parcel], choice: &str) -> Result<Source, IdError> {
    let sources: Vec<_> = parcels.iter().map(|parcel| parcel.source.clone()).collect();
    find_handover(&sources, choice, |source| Some(parcels.iter().find(|parcel| parcel.source == *source)?.leg()))
}
